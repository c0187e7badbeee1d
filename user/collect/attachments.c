#include "collect/attachments.h"

#include "collect/bpf_loading.h"
#include "collect/perf_open.h"
#include "util/basics.h"
#include "util/scope.h"

#include <bpf/bpf.h>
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

/* The change that made the kernel count these also gave a kprobe's link a count of its own. */
static bool kernel_counts_misses(const struct bpf_program *program)
{
	static int counts_all = -1;
	enum bpf_prog_type type = bpf_program__type(program);

	if (type != BPF_PROG_TYPE_TRACEPOINT && type != BPF_PROG_TYPE_KPROBE)
		return true;
	if (counts_all < 0)
		counts_all = kernel_struct_mentions("bpf_link_info", "missed");
	return counts_all;
}

bool attachments_count_misses(struct attachments *attachments, const struct bpf_program *program,
			      const struct event *event, struct error *err)
{
	if (bpf_program__fd(program) < 0)
		return true;
	if (!kernel_counts_misses(program))
		attachments_doubt_always(attachments, ACCOUNT_hidden_nesting);
	VEC_FOR_EACH(known, &attachments->misses) {
		if (known->program == program) {
			if (!event_only_chooses(attachments->config, known->event))
				known->event = SEVERAL_EVENTS;
			return true;
		}
	}
	return VEC_PUSH(&attachments->misses, (struct miss_count){program, event->index}) ||
	       error_no_memory(err);
}

/* The start of struct bpf_link_info, which is newer than the headers that we build with. */
struct kprobe_link_info {
	uint32_t type, id, program_id, padding;
	union {
		struct {
			uint64_t addresses, count_and_flags, missed;
		} multi;
		struct {
			uint64_t type, name, name_size_and_offset, address, missed;
		} single;
	};
};

/* A kprobe that fires inside another's handler never gets as far as its program. */
static uint64_t take_kprobe_misses(struct attachment *attachment, uint32_t program_id)
{
	struct kprobe_link_info info;
	__u32 size = sizeof(info);
	uint64_t before = attachment->reported_misses;

	memset(&info, 0, sizeof(info));
	if (attachment->link || bpf_obj_get_info_by_fd(attachment->fd, &info, &size) ||
	    info.program_id != program_id)
		return 0;
	attachment->reported_misses =
		MAX(before, info.type == BPF_LINK_TYPE_KPROBE_MULTI ? info.multi.missed
								    : info.single.missed);
	return attachment->reported_misses - before;
}

uint64_t attachments_take_misses(struct attachments *attachments, struct miss_count *count)
{
	struct bpf_prog_info info = {0};
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(count->program), &info, &size);

	uint64_t misses = info.recursion_misses - MIN(info.recursion_misses, count->reported);

	count->reported += misses;
	if (info.type == BPF_PROG_TYPE_KPROBE)
		VEC_FOR_EACH(attachment, &attachments->links)
			misses += take_kprobe_misses(attachment, info.id);
	return misses;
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
