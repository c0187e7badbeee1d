/*
 * Runs a field_program on an event's record. Whoever includes this first declares the BPF helpers
 * and in_32_bit_syscall(), so that the unit tests can run the very same code.
 */
#pragma once

#include "shared/field_program.h"

#define FIELD_STRING_WORDS ((FIELD_MAX_STRING + 1) / 8)
#define FIELD_LOC_BITS 16
#define FIELD_LOC_MASK ((1 << FIELD_LOC_BITS) - 1)

/* A word longer than any literal, to tell an equal string from one that goes on. */
struct field_string {
	__u64 words[FIELD_STRING_WORDS + 1];
};

/* The verifier allows direct loads from a context only at constant offsets. */
static __always_inline __u64 field_integer(const char *record, const struct field_place *place)
{
	__u32 unused_bits = (64 - 8 * place->size) & 63;
	__u64 value = 0;

	if (place->source == FIELD_CURRENT_TID)
		return (__u32)bpf_get_current_pid_tgid();
	bpf_probe_read_kernel(&value, sizeof(value), record + place->offset);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	value <<= unused_bits;
#endif
	value = place->is_signed ? (__u64)((__s64)value >> unused_bits) : value >> unused_bits;
	if (place->source == FIELD_SYSCALL_NUMBER && in_32_bit_syscall())
		value |= FIELD_32_BIT_SYSCALL;
	return value;
}

/* Copies a string, cut to `size` bytes with its NUL, and gives that size; 0 for a null pointer. */
static __always_inline long field_copy_string(const char *record, const struct field_place *place,
					      struct field_string *copy, __u32 size)
{
	const char *start = record + place->offset;
	__u64 room = place->size;

	if (place->source != FIELD_CHAR_ARRAY) {
		__u64 value = field_integer(record, place);

		if (!value)
			return 0;
		if (place->source == FIELD_USER_POINTER)
			return bpf_probe_read_user_str(copy, size, (const void *)value);
		if (place->source == FIELD_KERNEL_POINTER)
			return bpf_probe_read_kernel_str(copy, size, (const void *)value);
		start = place->source == FIELD_REL_LOC ? start + sizeof(__u32) : record;
		start += value & FIELD_LOC_MASK;
		room = value >> FIELD_LOC_BITS & FIELD_LOC_MASK;
	}

	/* An array that is full has no NUL of its own. */
	long copied = bpf_probe_read_kernel_str(copy, size, start);

	if (copied <= (long)room + 1)
		return copied;
	barrier_var(room);
	((char *)copy)[room % (FIELD_MAX_STRING + 1)] = '\0';
	return (long)room + 1;
}

static __always_inline bool field_string_matches(const char *record, struct field_program *program,
						 const struct field_test *test,
						 struct field_string *copy)
{
	__u32 length = test->string.length;

	copy->words[length / 8] = 0;

	long copied = field_copy_string(record, &test->place, copy,
					length + 2 - (test->string.is_prefix & 1));

	if (copied < 0)
		__sync_fetch_and_add(&program->unreadable, 1);
	if (copied != test->string.length + 1)
		return false;
	/* Up to the word with the NUL, which is at the same place in both. */
	for (__u32 i = 0; i < FIELD_STRING_WORDS; i++) {
		__u64 wanted = program->text[(test->string.first_word + i) % FIELD_TEXT_WORDS];

		if (copy->words[i] != wanted)
			return false;
		if (i == *(const volatile __u8 *)&test->string.length / 8)
			break;
	}
	return true;
}

static __always_inline bool field_test_holds(const char *record, struct field_program *program,
					     const struct field_test *test,
					     struct field_string *copy)
{
	if (test->place.source >= FIELD_CHAR_ARRAY)
		return field_string_matches(record, program, test, copy);
	return (field_integer(record, &test->place) & test->range.mask) - test->range.low <=
	       test->range.span;
}

static __always_inline bool field_program_accepts(const char *record, struct field_program *program,
						  __u32 most_tests, struct field_string *copy)
{
	__u64 at = program->test_count ? 0 : FIELD_ACCEPT;

	for (__u32 step = 0; step < most_tests && at < FIELD_MAX_TESTS; step++) {
		/* Older verifiers do not carry the loop's bound over to a copy of `at`. */
		barrier_var(at);

		const struct field_test *test = &program->tests[at % FIELD_MAX_TESTS];

		at = field_test_holds(record, program, test, copy) ? test->next[1] : test->next[0];
	}
	return at == FIELD_ACCEPT;
}

/* A negative value is an error code, as in the `ret` of a failed read, so it weighs nothing. */
static __always_inline __u64 field_weight(const char *record, const struct field_place *place)
{
	__u64 value = field_integer(record, place);

	return (__s64)value < 0 ? 0 : value;
}
