/* The fields of the record that BPF has for an event: a tracepoint's, or a kind's own. */
#pragma once

#include "events/tracepoint_names.h"
#include "shared/field_program.h"
#include "util/error.h"
#include "util/intern.h"
#include "util/scope.h"

#include <limits.h>
#include <stdint.h>

/* A name for a field's value, or for some of its bits. */
struct field_constant {
	const char *name;
	uint64_t value, mask;
};

/* How an integer is shown, where it has no constant. */
enum field_meaning {
	MEANS_NUMBER,
	MEANS_BITS,
	MEANS_ERRNO, /* if it is negative */
	MEANS_ADDRESS,
	MEANS_ADDRESS_OR_ERRNO,
	MEANS_SYSCALL,
	/* A register whose type nobody has told us. If it is an address, it is in that space. */
	MEANS_USER_WORD,
	MEANS_KERNEL_WORD,
};

struct event_field {
	const char *name;
	const char *type; /* for messages */
	struct field_place place; /* FIELD_NONE for what is neither an integer nor a string */
	enum field_meaning meaning;
	const char *refusal; /* why it cannot be used; or NULL */
	bool is_common;
	VEC(struct field_constant) constants;
};

struct event_format {
	const char *event; /* "sched:sched_switch" */
	VEC(struct event_field) fields;
	bool has_user_pointers; /* where FIELD:string is read from */
	struct intern strings;
};

/* One without fields. What is added is copied, and a field stays in place until the next. */
struct event_format *event_format_new(const char *event, struct error *err);
struct event_field *event_format_add(struct event_format *format, struct event_field field,
				     struct error *err);
/* In both, false means out of memory. */
bool event_format_add_bits(struct event_format *format, struct event_field *field, const char *name,
			   uint64_t value, uint64_t mask);
static inline bool event_format_add_constant(struct event_format *format, struct event_field *field,
					     const char *name, uint64_t value)
{
	return event_format_add_bits(format, field, name, value, UINT64_MAX);
}

void event_format_free(struct event_format *format);
DEFINE_AUTO(struct event_format *, event_format_free)

/* A tracepoint's, from the text of its format file. These three are in tracepoint_format.c. */
struct event_format *event_format_parse(const char *event, const char *text, struct error *err);
struct event_format *event_format_read(const struct tracepoints *all, const char *name,
				       struct error *err);
/* A field's place in a tracepoint's record, for a kernel whose lack of BTF rules out raw ones. */
bool event_format_locate(const char *tracepoint, const char *field, uint32_t *tracepoint_id,
			 uint32_t *offset, struct error *err);

struct event_field *event_format_find(const struct event_format *format, const char *name);
/*
 * The field that a user means by NAME or NAME:TYPE, valid as long as the format. A usage error
 * lists the fields if there is none of that name. Only then is its errno_value ENOENT.
 */
bool event_format_pick(const struct event_format *format, const char *wanted,
		       struct event_field *field, struct error *err);

/* For `list`: " fd:u32 name:string"; and a line for each constant. */
void event_format_print(FILE *out, const struct event_format *format);
void event_format_print_constants(FILE *out, const struct event_format *format);

/* The low `size` bytes of an integer. */
static inline struct field_place field_narrowed(struct field_place place, size_t size,
						bool is_signed)
{
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		place.offset += place.size - size;
	return (struct field_place){place.offset, (uint16_t)size, FIELD_INTEGER, is_signed};
}

/* An integer in the low bytes of the 64-bit word at `offset`, as in a saved register. */
static inline struct field_place field_in_word(size_t offset, size_t size, bool is_signed)
{
	return field_narrowed((struct field_place){(uint16_t)offset, sizeof(uint64_t)}, size,
			      is_signed);
}

static inline uint64_t field_all_bits(const struct event_field *field)
{
	return UINT64_MAX >> (64 - CHAR_BIT * field->place.size);
}

static inline bool field_is_string(const struct event_field *field)
{
	return field->place.source >= FIELD_CHAR_ARRAY;
}

/* Such a field can be compared as a string or as an address. */
static inline bool field_is_char_pointer(const struct event_field *field)
{
	return field->place.source >= FIELD_KERNEL_POINTER;
}

static inline bool field_is_address(const struct event_field *field)
{
	return field->meaning == MEANS_ADDRESS || field->meaning == MEANS_ADDRESS_OR_ERRNO;
}

static inline bool field_is_untyped(const struct event_field *field)
{
	return field->meaning == MEANS_USER_WORD || field->meaning == MEANS_KERNEL_WORD;
}

static inline bool field_has_errors(const struct event_field *field)
{
	return field->meaning == MEANS_ERRNO || field->meaning == MEANS_ADDRESS_OR_ERRNO;
}
