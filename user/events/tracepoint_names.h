/* The tracepoints that this kernel offers: from tracefs, or failing that the raw ones from BTF. */
#pragma once

#include "util/error.h"
#include "util/intern.h"
#include "util/scope.h"

/* BTF does not say which category a tracepoint is in. */
#define UNKNOWN_CATEGORY "*"
/* May come before the category. */
#define TRACEPOINT_PREFIX "tracepoint:"

struct tracepoints {
	int tracefs; /* or -1, for the reason in `no_tracefs` */
	struct error no_tracefs;
	struct intern store;
	string_list names; /* "CATEGORY:NAME", sorted */
};

struct tracepoints *tracepoints_load(struct error *err);
void tracepoints_free(struct tracepoints *all);
DEFINE_AUTO(struct tracepoints *, tracepoints_free)

/*
 * Adds the names that "CATEGORY:NAME", or a glob of that shape, stands for; they last as long as
 * `all` and `pattern`. If there is none, the error suggests the nearest.
 */
bool tracepoints_match(const struct tracepoints *all, const char *pattern, string_list *matches,
		       struct error *err);
/* The likeliest meaning of a misspelt name, with or without a category; or NULL. */
const char *tracepoints_nearest(const struct tracepoints *all, const char *wanted);

/* The part after the category. */
const char *tracepoint_bare_name(const char *name);
/* These are made from the two raw tracepoints that all system calls share. */
bool tracepoint_is_syscall(const char *name);
/* False for the tracepoints that are known to fire where no task can take the CPU. */
bool tracepoint_can_be_preempted(const char *name);

/* Both need tracefs. The caller frees the text. */
bool tracepoints_read_id(const struct tracepoints *all, const char *name, uint32_t *id,
			 struct error *err);
char *tracepoints_read_file(const struct tracepoints *all, const char *name, const char *file,
			    struct error *err);
