/* Turns a profile's locations and labels into frames with printable names, each only once. */
#pragma once

#include "profile/profile.h"

#define ANNOTATION_KERNEL "_[k]"
#define ANNOTATION_JIT "_[j]"
#define ANNOTATION_INLINED "_[i]"

/* What the rows of a table are. */
enum row_kind {
	ROWS_FUNCTION,
	ROWS_THREAD,
	ROWS_MODULE,
	ROWS_LINE,
	ROWS_OFFSET,
	ROW_KINDS,
};

/* As --by takes them; NULL follows the last. */
extern const char *const row_kind_names[ROW_KINDS + 1];

struct naming {
	bool annotate; /* _[k], _[j], _[i] */
	bool show_module; /* module`function */
	bool show_offset; /* function+0x1f */
	bool show_lines; /* function (file.c:12), where the profile has lines */
	bool by_hits; /* a stack's value is its hits, not its weight */
	bool is_absolute; /* a comparison is of amounts, not shares */
	bool unnamed_apart; /* [postgres]@0x4a3b20, where the function's bounds are known */
	enum row_kind rows;
};

/* With what a table needs to tell its rows apart. */
static inline struct naming naming_for_rows(struct naming naming)
{
	/* --show-offset gives the place in the file already. */
	naming.unnamed_apart = !naming.show_offset || naming.rows == ROWS_OFFSET;
	naming.show_lines |= naming.rows == ROWS_LINE;
	naming.show_offset |= naming.rows == ROWS_OFFSET;
	return naming;
}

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
	const char *function; /* of code: the profile's own text, without what `naming` adds */
	bool is_unnamed; /* one function of a file without symbols, named by unnamed_place() */
	bool is_marker; /* written by the profiler among the code, as [run queue] is */
	bool is_thread;
	bool is_syscall; /* an event that stands for one */
	uint32_t measure; /* of an event; otherwise 0 */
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

/* Whether a frame of folded stacks is a label above the thread, such as [cpu 3]. */
bool is_label_frame(const char *name);

struct unnamed_place {
	char text[sizeof("@0x0123456789abcdef")];
};

/* Where an unnamed function starts in its file, as "@0x4a3b20"; or "" if that does not apply. */
struct unnamed_place unnamed_place(const struct profile *profile, location_id id);

static inline bool sample_has_thread(const struct profile_sample *sample)
{
	return sample->labels[LABEL_COMM] || sample->labels[LABEL_PID] || sample->labels[LABEL_TID];
}
