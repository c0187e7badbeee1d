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

diagnosis_trial uprobes_are_available, uprobes_try, uprobes_try_single, uprobes_try_multi;
/* Adds the way out to the error of a failed attach. Always false. */
bool uprobes_explain(struct error *err);
/* Before the load: switches the program on, for the fastest way of attaching that works here. */
void uprobes_prepare(struct bpf_program *program);
/* Makes the program sleepable, if the event needs fields_page_in() and the kernel allows that. */
bool uprobes_let_sleep(struct bpf_program *program, const struct event *event);
/* Warns of functions that the kernel refuses, and fails if it refuses them all. */
bool uprobes_attach(struct attachments *attachments, const struct uprobe_request *request,
		    struct error *err);
/* For a kind's `watch`: notices probes that may have died. */
bool uprobes_watch(struct attachments *attachments, const struct event *event, probed_files *files,
		   struct error *err);
