#include "collect/targets.h"

#include "collect/cgroups.h"
#include "util/basics.h"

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

bool targets_prepare(struct profile_bpf *bpf, const struct target_config *targets,
		     struct error *err)
{
	const size_t counts[] = {
		[TARGET_PID] = targets->pids.count,   [TARGET_TID] = targets->tids.count,
		[TARGET_COMM] = targets->comms.count, [TARGET_CGROUP] = targets->cgroups.count,
		[TARGET_CPU] = targets->cpus.count,   [TARGET_COMMAND] = targets->command > 0,
	};
	size_t total = 1;

	for (size_t kind = 0; kind < ARRAY_SIZE(counts); kind++) {
		bpf->rodata->settings.targets |= (counts[kind] > 0) << kind;
		total += counts[kind];
	}
	bpf_map__set_max_entries(bpf->maps.targets, total);
	bpf->bss->command_pid = targets->command;
	if (targets->command)
		bpf_map__set_max_entries(bpf->maps.descendants, PID_LIMIT / 64);
	return find_pid_namespace(&bpf->rodata->settings, err);
}

static bool add_key(struct profile_bpf *bpf, const struct target_key *key, struct error *err)
{
	const __u8 present = 1;

	return !bpf_map__update_elem(bpf->maps.targets, key, sizeof(*key), &present,
				     sizeof(present), 0) ||
	       error_errno(err, "cannot set the filter");
}

static bool add_number(struct profile_bpf *bpf, enum target_kind kind, uint64_t number,
		       struct error *err)
{
	struct target_key key = {.kind = kind, .comm = ""};

	key.number = number;
	return add_key(bpf, &key, err);
}

static bool add_numbers(struct profile_bpf *bpf, enum target_kind kind, const id_list *ids,
			struct error *err)
{
	VEC_FOR_EACH(id, ids)
		if (!add_number(bpf, kind, *id, err))
			return false;
	return true;
}

bool targets_fill(struct profile_bpf *bpf, const struct target_config *targets, struct error *err)
{
	VEC_FOR_EACH(comm, &targets->comms) {
		struct target_key key = {.kind = TARGET_COMM, .comm = ""};

		/* The kernel cuts a long name short in the same way. */
		memcpy(key.comm, *comm, strnlen(*comm, COMM_SIZE - 1));
		if (!add_key(bpf, &key, err))
			return false;
	}
	VEC_FOR_EACH(path, &targets->cgroups) {
		uint64_t id;

		if (!cgroup_find_id(*path, &id, err) || !add_number(bpf, TARGET_CGROUP, id, err))
			return false;
	}
	return add_numbers(bpf, TARGET_PID, &targets->pids, err) &&
	       add_numbers(bpf, TARGET_TID, &targets->tids, err) &&
	       add_numbers(bpf, TARGET_CPU, &targets->cpus, err);
}
