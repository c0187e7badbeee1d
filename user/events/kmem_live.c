/* -e kmem-live: the slab memory that was allocated during the run, and is still outstanding. */
#include "collect/allocations.h"
#include "collect/bpf_loading.h"
#include "events/kind.h"
#include "events/kprobe/probes.h"
#include "util/basics.h"

struct kmem_live {
	bool may_need_ftrace;
};

#define FREE_PROGRAMS(bpf) \
	(bpf)->progs.on_kfree, (bpf)->progs.on_kfree_too, (bpf)->progs.on_cache_free, \
		(bpf)->progs.on_cache_free_too

static bool is_available(struct error *err)
{
	const char *way_out = "-e kmem:kmalloc --weight bytes_alloc shows all that is allocated";

	if (!kernel_has_btf())
		return error_set(err,
				 "kmem-live needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF); %s",
				 way_out);
	/* The change that removed this tracepoint gave the others the arguments that we read. */
	return !kernel_btf_mentions("btf_trace_kmalloc_node") ||
	       error_set(err, "kmem-live needs the kmem tracepoints of Linux 6.1; %s", way_out);
}

static bool find(struct event_search *search, const char *spec)
{
	extern const struct event_kind kmem_live_kind;

	return is_available(search->err) &&
	       search_add(search, &kmem_live_kind, spec, sizeof(struct kmem_live));
}

static bool can_hook_bulk_frees(struct error *err)
{
	return (feature_is_allowed("bulk-frees") && kprobes_are_available(IGNORE_ERROR)) ||
	       error_set(err, "this kernel has no kprobes (CONFIG_KPROBE_EVENTS), so what it frees "
			      "in bulk or by kfree_rcu shows as outstanding until its address is "
			      "reused");
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;
	const struct collect_config *config = attachments->config;
	struct bpf_program *programs[] = {FREE_PROGRAMS(bpf), bpf->progs.on_kmalloc,
					  bpf->progs.on_cache_alloc};
	bool has_kprobes = can_hook_bulk_frees(err);

	if (config->during && (config->slower_ns || config->where))
		return error_usage(err,
				   "kmem-live cannot wait for a call to return before it keeps an "
				   "allocation; give --during without --slower and --where");
	if (config->user_stack_bytes)
		warnings_add(config->warnings,
			     "kmem-live takes user stacks by frame pointers, since a copy of the "
			     "stack for each allocation would cost too much");
	allocations_prepare(bpf, config);
	bpf->rodata->kmem_live_event = event->index;
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
		bpf_program__set_autoload(programs[i], true);
	bpf_program__set_autoload(bpf->progs.on_bulk_free, has_kprobes);
	bpf_program__set_autoload(bpf->progs.on_rcu_free, has_kprobes);
	return true;
}

static bool hook_function(struct attachments *attachments, const struct bpf_program *program,
			  const char *function, struct error *err)
{
	struct bpf_link *link =
		bpf_program__autoload(program) ? link_kprobe(program, function) : NULL;

	if (link)
		return attachments_keep(attachments, link, function, err);
	attachments_doubt_always(attachments, ACCOUNT_hidden_frees);
	return true;
}

/* Frees first, so that none is missed. A free that the kernel skips is no lost event. */
static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct profile_bpf *bpf = attachments->bpf;
	const struct bpf_program *frees[] = {FREE_PROGRAMS(bpf)};

	((struct kmem_live *)event->details)->may_need_ftrace = true;
	for (size_t i = 0; i < ARRAY_SIZE(frees); i++)
		if (!attachments_keep(attachments, bpf_program__attach(frees[i]),
				      bpf_program__section_name(frees[i]), err))
			return false;
	return hook_function(attachments, bpf->progs.on_bulk_free, "kmem_cache_free_bulk", err) &&
	       hook_function(attachments, bpf->progs.on_rcu_free, "kvfree_call_rcu", err) &&
	       attachments_attach(attachments, bpf->progs.on_kmalloc, event, err) &&
	       attachments_attach(attachments, bpf->progs.on_cache_alloc, event, err);
}

/* What is missed while kprobes are switched off stays in the store, so the doubt lasts. */
static bool watch_kprobes(struct attachments *attachments, const struct event *event,
			  struct error *err)
{
	struct kmem_live *kmem = event->details;

	(void)err;
	if (bpf_program__autoload(attachments->bpf->progs.on_bulk_free) &&
	    kprobes_switched_off_by(&kmem->may_need_ftrace))
		attachments_doubt_always(attachments, ACCOUNT_hidden_frees);
	return true;
}

const struct event_kind kmem_live_kind = {
	.syntax = "kmem-live",
	.help = "slab memory allocated during the run and still outstanding, in bytes",
	.unit = "bytes",
	.traits = EVENT_LEVEL,
	.is_available = is_available,
	.needs_linux = "6.1",
	.checks = (const struct feature_check[]){{"outstanding memory (-e kmem-live)", NULL,
						  "-K -e kmem-live", true},
						 {"bulk frees (-e kmem-live)", can_hook_bulk_frees},
						 {0}},
	.find = find,
	.prepare = prepare,
	.attach = attach,
	.watch = watch_kprobes,
};
