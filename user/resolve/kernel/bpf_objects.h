/* The bpf(2) system call, since the resolver library does without libbpf. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel insists on zeroes in all that a command does not use. */
static inline union bpf_attr bpf_zeroed_attr(void)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	return attr;
}

static inline int bpf_call(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* `command` is BPF_PROG_GET_FD_BY_ID or one of its kind. */
static inline int bpf_open_by_id(enum bpf_cmd command, uint32_t id)
{
	union bpf_attr attr = bpf_zeroed_attr();

	attr.start_id = id;
	return bpf_call(command, &attr);
}

static inline bool bpf_object_info(int fd, void *info, uint32_t size)
{
	union bpf_attr attr = bpf_zeroed_attr();

	attr.info.bpf_fd = (uint32_t)fd;
	attr.info.info_len = size;
	attr.info.info = (uintptr_t)info;
	return bpf_call(BPF_OBJ_GET_INFO_BY_FD, &attr) == 0;
}
