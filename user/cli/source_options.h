/* The options that ask for inlined frames and source lines, and the adding of them. */
#pragma once

#include "cli/options.h"
#include "profile/profile.h"

struct source_options {
	bool lines; /* the caller sets it for --show-lines too; the two below imply it */
	const char *vmlinux;
	bool debuginfod;
};

/* --lines, --vmlinux, --debuginfod */
extern const struct option_spec source_option_specs[];

struct sources;

/* Checks the options. Where none asks for lines, `*sources` is NULL, which the calls below take. */
bool sources_open(const struct source_options *options, struct sources **sources,
		  struct error *err);
void sources_free(struct sources *sources);
DEFINE_AUTO(struct sources *, sources_free)

/* Gives a new descriptor of the very file behind a user mapping, or -1. */
typedef int mapped_file_opener(void *context, const struct profile *profile, mapping_id mapping);

/*
 * Before recording: refuses a --vmlinux that is not the running kernel's, and has user files come
 * from `open_file` rather than from their paths.
 */
bool sources_go_live(struct sources *sources, mapped_file_opener *open_file, void *context,
		     struct error *err);
/* While recording: keeps a BPF program's lines, which go when it is unloaded. */
void sources_note_bpf_program(void *sources, int program_fd);

/* For each window, or each saved profile before it is merged. Debug files stay open in between. */
bool sources_add_lines(struct sources *sources, struct profile *profile, struct error *err);
