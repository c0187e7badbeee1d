/*
 * libkprobe-resolve: names Linux kernel addresses, and gives no name rather than a wrong one.
 *
 *	char error[KPR_ERROR_SIZE];
 *	struct kpr_resolver *resolver = kpr_open(NULL, error, sizeof(error));
 *	struct kpr_symbol symbol;
 *
 *	if (resolver && kpr_lookup(resolver, address, KPR_RETURN_ADDRESS, &symbol))
 *		printf("%s+0x%" PRIx64 " [%s]\n", symbol.name, symbol.offset, symbol.owner);
 *	kpr_close(resolver);
 *
 * A resolver shows one kernel as it was when it was opened, and never changes. Any number of
 * threads may therefore use it at once, until kpr_close(). The library never prints or exits.
 * The kernel may be of any architecture, word size or byte order.
 *
 * Build with `pkg-config --cflags --libs kprobe-resolve`.
 *
 * SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
 */
#ifndef KPROBE_RESOLVE_H
#define KPROBE_RESOLVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KPR_API __attribute__((visibility("default")))

/* Enough for any error message. */
#define KPR_ERROR_SIZE 1024

struct kpr_resolver;

/*
 * Which kernel to read. Set `size` to sizeof(struct kpr_options), and leave the rest zero unless it
 * is wanted. With no source at all, that is the running kernel, which takes CAP_SYSLOG, and
 * CAP_SYS_ADMIN for the exact lengths of BPF functions.
 */
struct kpr_options {
	size_t size;

	/* A folder as `kprobe-prof snapshot` writes it. Only proc/kallsyms is required. */
	const char *sysroot;

	/* Each replaces the sysroot's file. Without a sysroot, only the named ones are read. */
	const char *kallsyms;
	const char *modules;
	const char *kcore;

	/*
	 * Gives core functions their true sizes. By default it is sought in the usual places, by
	 * build ID. One from another build than the other sources is an error. Named alone, it
	 * joins the running kernel's sources if it is that kernel's, and otherwise has its link
	 * addresses.
	 */
	const char *vmlinux;

	/* Slides the vmlinux so that this marker, usually "_stext", is at this address. */
	const char *anchor_name;
	uint64_t anchor_address;

	/* Told, during kpr_open(), of each problem that leaves some addresses without a name. */
	void (*warn)(void *context, const char *message);
	void *warn_context;
};

/*
 * Reads the sources. `options` may be NULL. On failure, gives NULL and writes one line into
 * `error`, unless `error_size` is 0.
 */
KPR_API struct kpr_resolver *kpr_open(const struct kpr_options *options, char *error,
				      size_t error_size);

/* Frees the resolver and all that it handed out. NULL is allowed. */
KPR_API void kpr_close(struct kpr_resolver *resolver);

struct kpr_symbol {
	const char *name; /* as the kernel has it: not demangled, and not to be trusted */
	const char *owner; /* "kernel", a module, "bpf", or such as "__builtin__ftrace" */
	uint64_t offset; /* of the address, from the function's start */
};

/*
 * The address belongs to the call before it, which may be the last instruction of a function. So
 * does every frame of a stack but an interrupted instruction.
 */
#define KPR_RETURN_ADDRESS 1u

/*
 * Whether a function holds the address; data, padding and gaps have none. If not, `name` is NULL,
 * and `owner` is that of the segment if the address is in one, or NULL.
 */
KPR_API bool kpr_lookup(const struct kpr_resolver *resolver, uint64_t address, unsigned int flags,
			struct kpr_symbol *symbol);

/* A range with one owner. Later versions may add fields at the end. */
struct kpr_segment {
	uint64_t start, end; /* `end` is the first address past it */
	const char *owner; /* as in a symbol; "-" for memory that only kcore tells of */
	const char *start_source, *end_source; /* for people to read, such as "kallsyms:_etext" */
	const char *build_id; /* lower-case hex, a BPF program's tag, or "" */
};

/* The segments are disjoint and in the order of their addresses. NULL past the last. */
KPR_API const struct kpr_segment *kpr_segment_at(const struct kpr_resolver *resolver, size_t index);

#ifdef __cplusplus
}
#endif

#endif
