/* The inside of the library's resolver, for the parts of the program that need more than names. */
#pragma once

#include "kprobe-resolve.h"
#include "resolve/kernel/code_segment.h"
#include "resolve/kernel/sysroot.h"
#include "util/scope.h"

struct kpr_resolver {
	struct segment_map map;
	segment_list segments;
	struct kpr_segment *descriptions; /* one for each of `segments` */

	struct kernel_identity kernel;
	struct path vmlinux; /* that the core's symbols came from, or "" */
	uint64_t vmlinux_slide; /* from its link addresses */
	bool keeps_link_addresses; /* nothing said where that vmlinux ran */
	uint64_t text_address; /* of _text in kallsyms, or 0 */
};

DEFINE_AUTO(struct kpr_resolver *, kpr_close)

/* As kpr_open(), but it is for the caller to warn of link addresses. */
struct kpr_resolver *resolver_open(const struct kpr_options *options, struct error *err);
void resolver_warn_of_link_addresses(const struct kpr_resolver *resolver,
				     const struct kpr_options *options);

/* NULL if there is none. */
const struct code_segment *resolver_segment_at(const struct kpr_resolver *resolver,
					       uint64_t address);
/* The main text of the kernel, or of the module of that name; or NULL. */
const struct code_segment *resolver_text_of(const struct kpr_resolver *resolver, const char *owner);
