#include "track/watchers.h"

#include "profile/source_lines.h"
#include "util/basics.h"

#include <bpf/bpf.h>

/* The watchers need this map before the object that defines it is loaded, so we create it. */
static bool share_generations(struct watchers *watchers, struct bpf_map *map, struct error *err)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = bpf_map__map_flags(map));
	AUTO_CLOSE int fd =
		bpf_map_create(bpf_map__type(map), bpf_map__name(map), bpf_map__key_size(map),
			       bpf_map__value_size(map), bpf_map__max_entries(map), &options);

	if (fd < 0 || bpf_map__reuse_fd(map, fd))
		return error_errno(err, "cannot create a BPF map");
	return map_view_open_whole(&watchers->generations, map, err);
}

static bool append_ids(id_list *list, const id_list *more)
{
	VEC_FOR_EACH(id, more)
		if (!VEC_PUSH(list, *id))
			return false;
	return true;
}

bool watchers_start(struct watchers *watchers, const struct collect_config *config,
		    struct error *err)
{
	const struct target_config *targets = &config->targets;

	if (!watchers->user)
		return true;
	/* A waker can be any process. */
	if (config->wakers)
		return user_code_start(watchers->user, NULL, 0, err);

	id_list ids = {0};
	/* Only BPF knows the descendants, so for --children every process is followed. */
	bool started = append_ids(&ids, &targets->pids) && append_ids(&ids, &targets->tids) &&
				       (!targets->command || VEC_PUSH(&ids, targets->command))
			       ? user_code_start(watchers->user, ids.items,
						 targets->children ? 0 : ids.count, err)
			       : error_no_memory(err);

	VEC_FREE(&ids);
	return started;
}

static void set_core_text(struct settings *settings, const struct kernel_code *code)
{
	uint64_t start, end;

	kernel_code_core_text(code, &start, &end);
	settings->core_start = start;
	settings->core_size = end - start;
	settings->init_start = kernel_code_marker(code, "_sinittext");
	end = kernel_code_marker(code, "_einittext");
	settings->init_size = settings->init_start && end ? end - settings->init_start : 0;
}

bool watchers_open(struct watchers *watchers, struct profile_bpf *bpf,
		   const struct collect_config *config, const id_list *cpus, struct error *err)
{
	if (!share_generations(watchers, bpf->maps.generations, err))
		return false;

	struct code_watch_setup setup = {config->warnings, cpus->items, cpus->count,
					 bpf_map__fd(bpf->maps.generations),
					 watchers->generations.bytes};

	if (config->kernel_stacks) {
		watchers->kernel = kernel_code_open(&setup, err);
		if (!watchers->kernel)
			return false;
		set_core_text(&bpf->rodata->settings, watchers->kernel);
	}
	if (config->user_stacks) {
		watchers->user = user_code_open(&setup, err);
		if (!watchers->user)
			return false;
	}
	watchers->line_finder = config->line_finder;
	if (watchers->line_finder && watchers->kernel)
		kernel_code_keep_bpf_lines(watchers->kernel, &watchers->line_finder->bpf,
					   config->warnings);
	if (watchers->line_finder && watchers->user)
		user_code_keep_files(watchers->user);
	return true;
}

void watchers_close(struct watchers *watchers)
{
	kernel_code_close(watchers->kernel);
	user_code_close(watchers->user);
	map_view_close(&watchers->generations);
}

bool watchers_add_cpu(struct watchers *watchers, int cpu, uint64_t online_ns, struct error *err)
{
	return (!watchers->kernel || kernel_code_add_cpu(watchers->kernel, cpu, err)) &&
	       (!watchers->user || user_code_add_cpu(watchers->user, cpu, online_ns, err));
}

bool watchers_update(struct watchers *watchers, struct error *err)
{
	watchers->updated_ns = clock_ns(CLOCK_MONOTONIC);
	return (!watchers->kernel || kernel_code_update(watchers->kernel, err)) &&
	       (!watchers->user || user_code_update(watchers->user, err));
}

void watchers_use_profile(struct watchers *watchers, struct profile *profile)
{
	if (watchers->kernel)
		kernel_code_use_profile(watchers->kernel, profile);
	if (watchers->user)
		user_code_use_profile(watchers->user, profile);
}

void watchers_forget_before(struct watchers *watchers, uint64_t time_ns, const held_stacks *held)
{
	if (watchers->kernel)
		kernel_code_forget_before(watchers->kernel, time_ns, held);
	if (watchers->user)
		user_code_forget_before(watchers->user, time_ns, held);
}

void watchers_add_lines(struct watchers *watchers, struct profile *profile)
{
	mapped_binaries binaries = {0};

	if (!watchers->line_finder)
		return;
	if (watchers->user && !user_code_list_binaries(watchers->user, &binaries))
		profile->out_of_memory = true;
	line_finder_add_to_window(watchers->line_finder, profile, &binaries);
	VEC_FREE(&binaries);
}
