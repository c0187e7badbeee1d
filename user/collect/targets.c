#include "collect/targets.h"

#include "collect/bpf_loading.h"
#include "collect/cgroups.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define INITIAL_PID_NAMESPACE_INODE 0xEFFFFFFCU
#define KERNEL_MINOR_BITS 20

static bool find_pid_namespace(struct settings *settings, struct error *err)
{
	struct stat status;

	if (stat("/proc/self/ns/pid", &status))
		return (errno == ENOENT && !stat("/proc/self", &status)) ||
		       error_errno(err, "cannot find our PID namespace; is its /proc mounted?");
	settings->in_pid_namespace = status.st_ino != INITIAL_PID_NAMESPACE_INODE;
	settings->pid_namespace_inode = status.st_ino;
	settings->pid_namespace_device =
		major(status.st_dev) << KERNEL_MINOR_BITS | minor(status.st_dev);
	return true;
}

static bool add_number(target_keys *keys, enum target_kind kind, uint64_t number, struct error *err)
{
	struct target_key key = {.kind = kind, .comm = ""};

	key.number = number;
	return VEC_PUSH(keys, key) || error_no_memory(err);
}

static bool add_numbers(target_keys *keys, enum target_kind kind, const id_list *ids,
			struct error *err)
{
	VEC_FOR_EACH(id, ids)
		if (!add_number(keys, kind, *id, err))
			return false;
	return true;
}

static bool list_keys(const struct target_config *targets, target_keys *keys, struct error *err)
{
	VEC_FOR_EACH(comm, &targets->comms) {
		struct target_key key = {.kind = TARGET_COMM, .comm = ""};

		/* The kernel cuts a long name short in the same way. */
		memcpy(key.comm, *comm, strnlen(*comm, COMM_SIZE - 1));
		if (!VEC_PUSH(keys, key))
			return error_no_memory(err);
	}
	VEC_FOR_EACH(path, &targets->cgroups) {
		uint64_t id;

		if (!cgroup_find_id(*path, &id, err) || !add_number(keys, TARGET_CGROUP, id, err))
			return false;
	}
	return add_numbers(keys, TARGET_PID, &targets->pids, err) &&
	       add_numbers(keys, TARGET_TID, &targets->tids, err) &&
	       add_numbers(keys, TARGET_CPU, &targets->cpus, err);
}

bool targets_prepare(struct profile_bpf *bpf, const struct target_config *targets,
		     target_keys *keys, struct error *err)
{
	struct settings *settings = &bpf->rodata->settings;

	if (!list_keys(targets, keys, err))
		return false;
	VEC_FOR_EACH(key, keys) {
		settings->targets |= 1U << key->kind;
		settings->target_sieve |= SIEVE_BIT(key->number);
	}
	bpf_map__set_max_entries(bpf->maps.targets, keys->count + 1);
	bpf_program__set_autoload(bpf->progs.find_descendants, targets->children);
	if (follows_forks(targets)) {
		settings->targets |= 1U << TARGET_COMMAND;
		settings->child_pid_offset = targets->child_pid_offset;
		bpf_program__set_autoload(bpf->progs.on_exec, true);
		bpf_program__set_autoload(bpf->progs.on_fork, kernel_has_btf());
		bpf_program__set_autoload(bpf->progs.on_fork_record, targets->fork_tracepoint_id);
		bpf->bss->command_pid = targets->command;
		bpf_map__set_max_entries(bpf->maps.descendants, PID_LIMIT / 64);
	}
	return find_pid_namespace(settings, err);
}

static bool attach_filter(struct attachments *attachments, const target_keys *keys,
			  struct error *err)
{
	const struct target_config *targets = &attachments->config->targets;
	struct profile_bpf *bpf = attachments->bpf;
	const __u8 present = 1;

	VEC_FOR_EACH(key, keys)
		if (bpf_map__update_elem(bpf->maps.targets, key, sizeof(*key), &present,
					 sizeof(present), 0))
			return error_errno(err, "cannot set the filter");
	if (!follows_forks(targets))
		return true;
	if (kernel_has_btf() &&
	    !attachments_keep(attachments, bpf_program__attach(bpf->progs.on_fork), "fork", err))
		return false;
	if (targets->fork_tracepoint_id &&
	    !attachments_keep(
		    attachments,
		    link_tracepoint(bpf->progs.on_fork_record, targets->fork_tracepoint_id, 0),
		    "fork", err))
		return false;
	return attachments_keep(attachments, bpf_program__attach(bpf->progs.on_exec), "exec", err);
}

bool targets_attach(struct attachments *attachments, const target_keys *keys, struct error *err)
{
	const struct bpf_program *find = attachments->bpf->progs.find_descendants;

	/* Twice: IDs wrap, so a child can come before its ancestors, or be born behind the walk. */
	return attach_filter(attachments, keys, err) &&
	       (!attachments->config->targets.children ||
		(programs_visit_tasks(find, err) && programs_visit_tasks(find, err)));
}
