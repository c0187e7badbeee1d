#include "collect/targets.h"

#include "collect/bpf_loading.h"
#include "collect/cgroups.h"
#include "util/basics.h"

#include <bpf/bpf.h>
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

	if (!list_keys(targets, keys, err) || !find_pid_namespace(settings, err))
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
		bpf_program__set_autoload(bpf->progs.on_exec_record, targets->exec_tracepoint_id);
		bpf->bss->command_pid = targets->command;
		bpf_map__set_max_entries(bpf->maps.descendants,
					 (settings->in_pid_namespace ? 2 : 1) * PID_LIMIT / 64);
	}
	if (targets->tids.count && kernel_has_btf()) {
		bpf_program__set_autoload(bpf->progs.find_threads, true);
		bpf_map__set_max_entries(bpf->maps.listed_threads, targets->tids.count);
	}
	return true;
}

static bool attach_to_record(struct attachments *attachments, const struct bpf_program *program,
			     uint32_t tracepoint_id, const char *hook, struct error *err)
{
	return !tracepoint_id ||
	       attachments_keep(attachments, link_tracepoint(program, tracepoint_id, 0), hook, err);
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
	if (bpf_program__autoload(bpf->progs.find_threads) &&
	    !programs_visit_tasks(bpf->progs.find_threads, err))
		return false;
	if (!follows_forks(targets))
		return true;
	if (kernel_has_btf() &&
	    !attachments_keep(attachments, bpf_program__attach(bpf->progs.on_fork), "fork", err))
		return false;
	return attach_to_record(attachments, bpf->progs.on_fork_record, targets->fork_tracepoint_id,
				"fork", err) &&
	       attach_to_record(attachments, bpf->progs.on_exec_record, targets->exec_tracepoint_id,
				"exec", err) &&
	       attachments_keep(attachments, bpf_program__attach(bpf->progs.on_exec), "exec", err);
}

static bool may_have_missed(const struct bpf_program *program)
{
	return !bpf_program__autoload(program) || program_misses(program);
}

void targets_review(struct attachments *attachments)
{
	const struct profile_bpf *bpf = attachments->bpf;

	if (!follows_forks(&attachments->config->targets))
		return;
	if ((may_have_missed(bpf->progs.on_fork) && may_have_missed(bpf->progs.on_fork_record)) ||
	    (bpf->bss->command_pid && may_have_missed(bpf->progs.on_exec) &&
	     may_have_missed(bpf->progs.on_exec_record)))
		attachments_doubt_always(attachments, ACCOUNT_hidden_threads);
}

bool targets_thread_was_renumbered(const struct profile_bpf *bpf)
{
	struct error ignored;

	bpf->bss->renumbered_tid = 0;
	return bpf_program__autoload(bpf->progs.find_threads) &&
	       programs_visit_tasks(bpf->progs.find_threads, &ignored) && bpf->bss->renumbered_tid;
}

bool targets_has_descendant(const struct profile_bpf *bpf, pid_t pid)
{
	uint32_t bit = (bpf->rodata->settings.in_pid_namespace ? PID_LIMIT : 0) + (uint32_t)pid;
	uint32_t key = bit / 64;
	uint64_t word;

	return !bpf_map_lookup_elem(bpf_map__fd(bpf->maps.descendants), &key, &word) &&
	       word >> bit % 64 & 1;
}

bool targets_attach(struct attachments *attachments, const target_keys *keys, struct error *err)
{
	const struct bpf_program *find = attachments->bpf->progs.find_descendants;
	bool attached = attach_filter(attachments, keys, err);

	/* Twice: IDs wrap, so a child can come before its ancestors, or be born behind the walk. */
	for (int walk = 0; attached && attachments->config->targets.children && walk < 2; walk++)
		attached = programs_visit_tasks(find, err);
	return attached;
}
