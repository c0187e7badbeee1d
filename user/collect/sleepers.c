#include "collect/sleepers.h"

#include "util/scope.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

/* For threads that start in a burst. Each takes 2 KiB. */
#define SPARE_SLEEPS 256

DEFINE_AUTO(struct bpf_link *, bpf_link__destroy)

static bool visit_every_task(const struct bpf_program *iterator, struct error *err)
{
	if (!bpf_program__autoload(iterator))
		return true;

	AUTO(bpf_link__destroy) struct bpf_link *link = bpf_program__attach_iter(iterator, NULL);
	AUTO_CLOSE int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	char nothing;

	/* The programs print nothing, so the kernel pauses with EAGAIN after very many tasks. */
	while (fd >= 0) {
		ssize_t got = read(fd, &nothing, sizeof(nothing));

		if (!got)
			return true;
		if (got < 0 && errno != EAGAIN && errno != EINTR)
			break;
	}
	return error_errno(err, "cannot walk the sleeping threads");
}

uint32_t sleepers_spare_count(void)
{
	struct utsname system;
	struct sysinfo load;

	/* There, any of the threads that are asleep at the start may be refused task storage. */
	if (!uname(&system) && strstr(system.version, "PREEMPT_RT") && !sysinfo(&load))
		return SPARE_SLEEPS + load.procs;
	return SPARE_SLEEPS;
}

bool sleepers_find(struct profile_bpf *bpf, struct error *err)
{
	return visit_every_task(bpf->progs.find_sleepers, err);
}

bool sleepers_count(struct profile_bpf *bpf, struct error *err)
{
	return visit_every_task(bpf->progs.count_sleepers, err);
}
