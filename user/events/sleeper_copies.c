#include "events/sleeper_copies.h"

#include "collect/bpf_loading.h"
#include "collect/remote_reads.h"

#include <unistd.h>

void sleeper_copies_make_room(struct profile_bpf *bpf)
{
	size_t chunks = bpf->rodata->settings.copy_chunks;

	bpf_map__set_value_size(bpf->maps.sleeper_copy,
				sizeof(struct copied_sample) + chunks * COPY_CHUNK);
}

void sleeper_copies_prepare(struct attachments *attachments)
{
	struct profile_bpf *bpf = attachments->bpf;

	if (!bpf->rodata->settings.copy_chunks)
		return;
	sleeper_copies_make_room(bpf);
	bpf_program__set_autoload(bpf->progs.copy_sleepers, true);
	if (kernel_btf_mentions("btf_trace_sched_exit_tp"))
		bpf_program__set_autoload(bpf->progs.on_resume, true);
	/* Without this, libbpf would add a probe to tracefs, which could outlive us. */
	else if (!access("/sys/bus/event_source/devices/kprobe", F_OK))
		bpf_program__set_autoload(bpf->progs.on_finish_task_switch, true);
}

static struct bpf_link *link_after_switch(const struct profile_bpf *bpf)
{
	const struct bpf_program *probe = bpf->progs.on_finish_task_switch;

	if (bpf_program__autoload(bpf->progs.on_resume))
		return bpf_program__attach(bpf->progs.on_resume);
	if (!bpf_program__autoload(probe))
		return NULL;

	/* The first is GCC's name for it. */
	struct bpf_link *link =
		bpf_program__attach_kprobe(probe, false, "finish_task_switch.isra.0");

	return link ? link : bpf_program__attach_kprobe(probe, false, "finish_task_switch");
}

bool sleeper_copies_attach(struct attachments *attachments, struct error *err)
{
	if (!attachments->config->user_stack_bytes)
		return true;

	struct bpf_link *link = link_after_switch(attachments->bpf);

	if (link)
		return attachments_keep(attachments, link, "the end of a switch", err);
	warnings_add(attachments->config->warnings,
		     "--user-unwinder dwarf takes Linux 6.16 or a kprobe on finish_task_switch for "
		     "off-cpu; waits that end during the run keep their frame-pointer stacks");
	return true;
}

bool sleeper_copies_flush(struct attachments *attachments, struct error *err)
{
	if (!attachments->config->user_stack_bytes)
		return true;
	attachments->bpf->bss->room_retries = 0;
	return remote_reads_visit_tasks(attachments, attachments->bpf->progs.copy_sleepers, err);
}
