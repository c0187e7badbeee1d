/*
 * A resolved profile in memory. Everything in it is stored once and named by a number; the
 * structs that serve as keys have no padding, so that they compare as bytes.
 *
 * Running out of memory sets a flag and gives the number 0, which is always valid. Build first,
 * then ask profile_check() once.
 */
#pragma once

#include "profile/accounts.h"
#include "profile/durations.h"
#include "profile/labels.h"
#include "profile/timeline.h"
#include "shared/stack_parts.h"
#include "util/error.h"
#include "util/intern.h"
#include "util/scope.h"

#define PROFILE_UNKNOWN "[unknown]"
/* The code at this address changed while the stack was being counted. */
#define PROFILE_AMBIGUOUS "[unknown: code replaced]"
/* The root of a stack that was deeper than the limit. */
#define PROFILE_TRUNCATED "[truncated]"
#define PROFILE_UNNAMED "[unnamed]"
/* One of these starts PART_CAUSE. The last is followed by the waker's name. */
#define PROFILE_RUN_QUEUE "[run queue]"
#define PROFILE_THROTTLED "[throttled]"
#define PROFILE_WOKEN_BY "[woken by]"
/* Last frames of a call that has not returned. */
#define PROFILE_STILL_OPEN "[still running]"
#define PROFILE_CUT_OFF "[never returned]"
/* Followed by the reason and "]". */
#define PROFILE_LOST_PREFIX "[lost: "
/* In place of the options that merged profiles disagreed on. */
#define PROFILE_MIXED_OPTIONS "mixed options"
#define PROFILE_MAX_CAUTIONS 16

typedef uint32_t string_id; /* 0 is "" */
typedef uint32_t mapping_id; /* 0 is none */
typedef uint32_t location_id; /* 0 is an unknown frame without an address */
typedef uint32_t stack_id; /* 0 has no frames */

enum code_kind {
	CODE_NONE, /* a marker such as [lost: ...], or a frame from a file that does not say */
	CODE_CORE, /* also a kernel frame whose owner is not known */
	CODE_MODULE,
	CODE_BPF,
	CODE_USER,
	CODE_JIT,
};

static inline bool code_is_kernel(enum code_kind kind)
{
	return kind == CODE_CORE || kind == CODE_MODULE || kind == CODE_BPF;
}

struct profile_mapping {
	uint64_t start, end;
	uint64_t file_offset;
	string_id name; /* "kernel", a module, "bpf", or a user file's path */
	string_id build_id; /* lower-case hex; a BPF program's tag */
};

enum location_flags {
	LOCATION_RETURN = 1, /* a return address: its code is the byte before */
	LOCATION_NAMED = 2, /* `function` is a symbol, and `offset` is the address's place in it */
	LOCATION_INLINED = 4, /* an inlined frame from a file that gives each frame by itself */
	/* No symbol, but unwind rules give the function's bounds, and `offset` is the place in it.
	 */
	LOCATION_BOUNDED = 8,
};

struct profile_location {
	uint64_t address;
	uint64_t offset;
	mapping_id mapping;
	string_id function; /* as it came, untrusted; or a name in brackets */
	uint32_t kind; /* enum code_kind */
	uint32_t flags; /* enum location_flags */
};

struct profile_line {
	string_id function;
	string_id file;
	uint32_t line;
};

struct profile_event {
	string_id name; /* "cpu", "off-cpu", "sched:sched_switch" */
	string_id unit; /* "samples", "microseconds", "bytes", "count", or "sum_of_FIELD" */
	string_id period_unit; /* "nanoseconds" or "count"; 0 if every event was taken */
	uint64_t period;
	string_id options; /* those that choose what is counted: "--state D --min-block 1ms" */
	bool has_hits; /* all its samples have their hits, and their durations if it is timed */
	bool lacks_durations; /* after all, since --from or --to cut through its samples */
	bool is_level; /* see profile/levels.h */
	uint64_t level_unix_ns; /* when a merged level was read; else 0, for the profile's end */
};

/* All that tells one sample from another. All zeroes is no label and no frame. */
struct profile_sample {
	uint32_t event;
	label_value labels[LABEL_KINDS];
	stack_id parts[STACK_PARTS];
};

/* What adds up when equal samples meet. */
struct sample_values {
	uint64_t weight; /* in the event's unit */
	uint64_t hits;
	const struct durations *durations; /* or NULL; the profile keeps a copy */
	const struct cells *cells; /* the same; they add up to the weight and the hits */
};

struct sample_counts {
	uint64_t weight, hits;
};

struct profile_origin {
	string_id host, kernel_release;
	string_id target; /* "the whole machine", "pid 12", "command make" */
	string_id anchor_name; /* with its address, lets a vmlinux be slid to match */
	uint64_t anchor_address;
	uint64_t start_unix_ns, duration_ns;
	string_id stack_options; /* those that choose the frames: "--kernel-only" */
};

struct profile {
	struct profile_origin origin;
	struct profile_accounts accounts;
	struct timeline timeline;
	VEC(struct profile_event) events;
	string_id
		cautions[PROFILE_MAX_CAUTIONS]; /* what merging had to warn of; 0 after the last */

	/* The rest is reached through the functions below. */
	struct intern strings, mappings, locations, stacks, samples, line_lists;
	VEC(struct sample_counts) values;
	VEC(struct durations) durations; /* by sample, up to the last that has any */
	VEC(uint32_t) line_list_of_location;
	bool out_of_memory;
};

struct profile *profile_new(struct error *err);
void profile_free(struct profile *profile);
DEFINE_AUTO(struct profile *, profile_free)

bool profile_check(const struct profile *profile, struct error *err);

string_id profile_add_string(struct profile *profile, const char *text);
mapping_id profile_add_mapping(struct profile *profile, const struct profile_mapping *mapping);
location_id profile_add_location(struct profile *profile, const struct profile_location *location);
/* A frame that is only a name. */
location_id profile_add_marker(struct profile *profile, const char *name);
/* One part of a stack, root first. The thread is not a frame. */
/* In every stack that has it. For a profile that is complete otherwise. */
void profile_replace_location(struct profile *profile, location_id id,
			      const struct profile_location *location);
stack_id profile_add_stack(struct profile *profile, const location_id *frames, size_t depth);
/* Sets a sample's parts from a whole stack, as files hold it. */
void profile_split_stack(struct profile *profile, const location_id *frames, size_t depth,
			 struct profile_sample *sample);
/* An event with the same name and unit is the same event. */
uint32_t profile_add_event(struct profile *profile, const struct profile_event *event);
/* Adds `values` to the sample's, stopping at UINT64_MAX. */
void profile_add_sample(struct profile *profile, const struct profile_sample *sample,
			struct sample_values values);
void profile_add_loss(struct profile *profile, const char *reason, uint64_t events);
/* False if the profile has it already. Past the limit it is not kept. */
bool profile_add_caution(struct profile *profile, const char *text);
size_t profile_caution_count(const struct profile *profile);
/* Innermost first. The last is the location's own function, and the rest are inlined into it. */
void profile_set_lines(struct profile *profile, location_id id, const struct profile_line *lines,
		       size_t count);

/* The pointers stay valid until profile_free(). */
const char *profile_string(const struct profile *profile, string_id id);
const struct profile_mapping *profile_mapping(const struct profile *profile, mapping_id id);
const struct profile_location *profile_location(const struct profile *profile, location_id id);
const struct profile_line *profile_lines(const struct profile *profile, location_id id,
					 size_t *count);
const location_id *profile_stack(const struct profile *profile, stack_id id, size_t *depth);
const struct profile_sample *profile_sample(const struct profile *profile, uint32_t index);
/* `hits` is 0 unless the event has them. The pointers are valid until the next sample is added. */
struct sample_values profile_values(const struct profile *profile, uint32_t index);

/* Each of these counts includes number 0. */
uint32_t profile_mapping_count(const struct profile *profile);
uint32_t profile_location_count(const struct profile *profile);
uint32_t profile_sample_count(const struct profile *profile);
/* Folded stacks, other programs' files and those of the first release have only weights. */
bool profile_has_hits(const struct profile *profile);
uint64_t profile_lost_events(const struct profile *profile);
/* Frames of --split FIELD whose values look like addresses, which every format shows. */
bool profile_has_address_values(const struct profile *profile);
bool profile_has_kernel_addresses(const struct profile *profile);
bool profile_has_unnamed_kernel_addresses(const struct profile *profile);
/* The sum of the samples' weights, stopping at UINT64_MAX. */
uint64_t profile_weight(const struct profile *profile);
