#include "collect/attachments.h"

#include "collect/bpf_loading.h"
#include "collect/perf_open.h"
#include "util/basics.h"
#include "util/scope.h"

#include <sched.h>

static void detach(const struct attachment *attachment)
{
	if (attachment->link)
		bpf_link__destroy(attachment->link);
	else
		close(attachment->fd);
}

bool attachments_add(struct attachments *attachments, struct attachment attachment,
		     struct error *err)
{
	if (VEC_PUSH(&attachments->links, attachment))
		return true;
	detach(&attachment);
	return error_no_memory(err);
}

bool attachments_keep(struct attachments *attachments, struct bpf_link *link, const char *hook,
		      struct error *err)
{
	return link ? attachments_add(attachments, (struct attachment){link, .cpu = EVERY_CPU}, err)
		    : error_errno(err, "cannot attach to %s", hook);
}

bool attachments_attach(struct attachments *attachments, const struct bpf_program *program,
			const struct event *event, struct error *err)
{
	return attachments_keep(attachments, bpf_program__attach(program),
				bpf_program__section_name(program), err) &&
	       attachments_count_misses(attachments, program, event, err);
}

static void remove_matching(struct attachments *attachments, int cpu, const void *owner)
{
	size_t kept = 0;

	VEC_FOR_EACH(attachment, &attachments->links) {
		if (attachment->cpu == cpu && attachment->owner == owner)
			detach(attachment);
		else
			attachments->links.items[kept++] = *attachment;
	}
	attachments->links.count = kept;
}

void attachments_remove_cpu(struct attachments *attachments, int cpu)
{
	remove_matching(attachments, cpu, NULL);
}

void attachments_remove_owned(struct attachments *attachments, const void *owner)
{
	remove_matching(attachments, EVERY_CPU, owner);
}

void attachments_clear(struct attachments *attachments)
{
	VEC_FOR_EACH(attachment, &attachments->links)
		detach(attachment);
	VEC_FREE(&attachments->links);
	VEC_FREE(&attachments->misses);
}

bool attachments_count_misses(struct attachments *attachments, const struct bpf_program *program,
			      const struct event *event, struct error *err)
{
	if (bpf_program__fd(program) < 0)
		return true;
	VEC_FOR_EACH(known, &attachments->misses) {
		if (known->program == program) {
			known->event = SEVERAL_EVENTS;
			return true;
		}
	}
	return VEC_PUSH(&attachments->misses, (struct miss_count){program, event->index}) ||
	       error_no_memory(err);
}

uint64_t miss_count_take(struct miss_count *count)
{
	uint64_t before = count->reported, now = program_misses(count->program);

	count->reported = MAX(before, now);
	return count->reported - before;
}

struct bpf_link *link_perf_event(const struct bpf_program *program, struct perf_event_attr *attr,
				 int cpu, uint32_t cookie)
{
	LIBBPF_OPTS(bpf_perf_event_opts, options, .bpf_cookie = cookie);

	attr->disabled = 1;

	AUTO_CLOSE int fd = perf_open_on_cpu(attr, cpu);
	struct bpf_link *link =
		fd < 0 ? NULL : bpf_program__attach_perf_event_opts(program, fd, &options);

	if (link)
		take_fd(&fd);
	return link;
}

/* Once, on any CPU: a tracepoint's programs run on all of them. */
struct bpf_link *link_tracepoint(const struct bpf_program *program, uint32_t id, uint32_t cookie)
{
	struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT, .config = id};

	return link_perf_event(program, &attr, sched_getcpu(), cookie);
}
