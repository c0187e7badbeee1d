/* What /proc says of other processes. Any thread's ID will do for a `pid`. */
#pragma once

#include "resolve/process/proc_maps.h"
#include "util/error.h"
#include "util/vec.h"

/* False where /proc belongs to another PID namespace, so that its numbers are not ours. */
bool procfs_is_ours(void);

typedef VEC(pid_t) pid_list;

/* Both append to the list. False means out of memory. */
bool procfs_list_processes(pid_list *pids);
bool procfs_list_threads(pid_t pid, pid_list *tids);

/* An O_PATH descriptor of /proc/PID/NAME, or -1. */
int procfs_locate(pid_t pid, const char *name);

struct process_identity {
	pid_t pid; /* of the thread's process */
	pid_t own_pid; /* the same, as its own PID namespace has it */
	pid_t parent;
	uid_t owner; /* of the files that it creates */
	uint64_t start_ticks; /* since boot */
	uint64_t
		layout; /* where its program and its stack lie; an exec all but surely changes it */
};

bool procfs_read_identity(pid_t pid, struct process_identity *identity);
/* Rounded down to a clock tick. */
uint64_t process_start_unix_ns(const struct process_identity *identity);

/* Whether the process has this file open for writing, other than at its end (O_APPEND). */
bool procfs_writes_in_place(pid_t pid, dev_t device, ino_t inode);

/* `tid` is a thread that was alive just now. */
typedef bool procfs_mapping_fn(void *context, pid_t tid, const struct reported_mapping *mapping);

enum maps_result {
	MAPS_READ,
	MAPS_NONE, /* a kernel thread, or a process that has ended */
	MAPS_DENIED,
	MAPS_HUNG, /* its mmap_lock was not released in time */
	MAPS_STOPPED, /* by `handle` */
};

/* Gives each executable mapping, by rising address. */
enum maps_result procfs_read_maps(pid_t pid, procfs_mapping_fn *handle, void *context);
