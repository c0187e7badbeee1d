#include "events/field_text.h"

#include "events/number_names.h"
#include "util/basics.h"
#include "util/text.h"

#include <inttypes.h>

/* Programs that are not position-independent start here. */
#define LOWEST_USUAL_ADDRESS 0x400000

#define PRINT(text, ...) text_append(text, FIELD_TEXT_SIZE, "|", __VA_ARGS__)

/* In the order of enum split_code. */
static const char *const stand_ins[] = {"other", "NULL", "unreadable", "unknown"};

static void spell_string(const char *string, char *text)
{
	bool is_cut = strnlen(string, SPLIT_MAX_STRING + 1) > SPLIT_MAX_STRING;

	/* A string must not pass for what stands in for one. */
	for (size_t i = 0; i < ARRAY_SIZE(stand_ins); i++) {
		if (equals(string, stand_ins[i])) {
			PRINT(text, "\"%s\"", string);
			return;
		}
	}
	PRINT(text, "%.*s%s", SPLIT_MAX_STRING, string, is_cut ? "..." : "");
}

/* As the kernel does: the first name that fits takes its bits, and those left over follow. */
static bool spell_constants(const struct event_field *field, uint64_t value, char *text)
{
	uint64_t all = field_all_bits(field), unnamed = all;

	VEC_FOR_EACH(constant, &field->constants) {
		uint64_t mask = constant->mask & all;

		if (mask && (unnamed & mask) == mask && (value & mask) == (constant->value & all)) {
			PRINT(text, "%s", constant->name);
			unnamed &= ~mask;
		}
	}
	if (*text && value & unnamed)
		PRINT(text, "%#" PRIx64, value & unnamed);
	return *text;
}

static bool spell_errno(const struct event_field *field, uint64_t value, char *text)
{
	const char *name = field_has_errors(field) && value >= (uint64_t)-LARGEST_ERRNO
				   ? errno_name((int)-value)
				   : NULL;

	if (name)
		PRINT(text, "-%s", name);
	return name;
}

static bool spell_syscall(uint64_t value, char *text)
{
	const char *name = syscall_name((long)value);

	if (name)
		PRINT(text, "%s", name);
	else if (value >> 32 == FIELD_32_BIT_SYSCALL >> 32)
		PRINT(text, "32-bit #%" PRIu32, (uint32_t)value);
	return *text;
}

static void spell_number(const struct event_field *field, uint64_t value, char *text)
{
	bool is_address = field_is_address(field);
	bool is_small_negative = value > (uint64_t)-LOWEST_USUAL_ADDRESS;
	bool is_large_word =
		field_is_untyped(field) && value >= LOWEST_USUAL_ADDRESS && !is_small_negative;

	if (is_address && !value)
		PRINT(text, "NULL");
	else if (is_address || is_large_word || field->meaning == MEANS_BITS)
		PRINT(text, "%#" PRIx64, value);
	else if (field->place.is_signed || field_is_untyped(field))
		PRINT(text, "%" PRId64, (int64_t)value);
	else
		PRINT(text, "%" PRIu64, value);
}

void field_spell(const struct event_field *field, struct split_value value,
		 char text[FIELD_TEXT_SIZE])
{
	*text = '\0';
	if (value.missing)
		PRINT(text, "%s",
		      stand_ins[(value.missing - CODE_OF_OTHER) % ARRAY_SIZE(stand_ins)]);
	else if (field_is_string(field))
		spell_string(value.text ? value.text : "", text);
	else if (!spell_constants(field, value.number, text) &&
		 !spell_errno(field, value.number, text) &&
		 !(field->meaning == MEANS_SYSCALL && spell_syscall(value.number, text)))
		spell_number(field, value.number, text);
}
