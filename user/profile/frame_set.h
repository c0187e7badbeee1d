/* Turns a profile's locations and labels into frames with printable names, each only once. */
#pragma once

#include "profile/profile.h"

#define ANNOTATION_KERNEL "_[k]"
#define ANNOTATION_JIT "_[j]"
#define ANNOTATION_INLINED "_[i]"

struct naming {
	bool annotate; /* _[k], _[j], _[i] */
	bool show_module; /* module`function */
	bool show_offset; /* function+0x1f */
	bool show_lines; /* function (file.c:12), where the profile has lines */
	bool by_hits; /* a stack's value is its hits, not its weight */
};

enum named_role {
	ROLE_CODE,
	ROLE_INLINED,
	ROLE_LABEL, /* an event, cgroup, CPU or thread */
	ROLE_LOST,
};

struct named_frame {
	const char *name; /* through text_make_printable() */
	const char *owner; /* "kernel", a module, "bpf", a file's base name, or "" */
	enum code_kind kind;
	enum named_role role;
};

typedef VEC(struct named_frame) named_frames;

enum frame_identity {
	IDENTITY_WITH_OWNER,
	IDENTITY_WITHOUT_OWNER, /* a thread is still not the function of the same name */
	IDENTITY_NAME_ONLY,
};

typedef VEC(uint32_t) frame_list;

/* Set the first three fields, and zero the rest. Frames point into `names`. */
struct frame_set {
	named_frames *frames;
	struct naming naming;
	enum frame_identity identity;
	struct intern names, keys;
};

void frame_set_clear(struct frame_set *set);

/* The set's own printable copy of the text, or NULL if memory ran out. */
PRINTF_LIKE(2) const char *frame_set_keep(struct frame_set *set, const char *format, ...);

/* Each of these appends frames to `list`, root first. False means out of memory. */
bool frame_set_add_location(struct frame_set *set, const struct profile *profile, location_id id,
			    frame_list *list);
bool frame_set_add_labels(struct frame_set *set, const struct profile *profile,
			  const struct profile_sample *sample, bool with_event, frame_list *list);

/* The symbol; or, where there is none, what the debug information calls the function. */
string_id shown_function(const struct profile *profile, location_id id);

static inline bool sample_has_thread(const struct profile_sample *sample)
{
	return sample->labels[LABEL_COMM] || sample->labels[LABEL_PID] || sample->labels[LABEL_TID];
}
