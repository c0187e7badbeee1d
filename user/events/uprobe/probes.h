/* Attaches a BPF program to functions of programs and libraries. */
#pragma once

#include "collect/attachments.h"
#include "events/uprobe/functions.h"

struct uprobe_request {
	const struct event *event;
	const struct user_functions *found;
	struct bpf_program *program; /* of SEC("uprobe") */
	bool at_return;
	/* A function's cookie is `cookie`, plus its place in `found` times `cookie_step`. */
	uint64_t cookie, cookie_step;
};

bool uprobes_are_available(struct error *err);
/* Adds the way out to the error of a failed attach. Always false. */
bool uprobes_explain(struct error *err);
/* Before the load: switches the program on, for the fastest way of attaching that works here. */
void uprobes_prepare(struct bpf_program *program);
/* Warns of functions that the kernel refuses, and fails if it refuses them all. */
bool uprobes_attach(struct attachments *attachments, const struct uprobe_request *request,
		    struct error *err);
