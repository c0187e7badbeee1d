#include "events/where_values.h"

#include "events/number_names.h"
#include "events/suggestions.h"
#include "util/basics.h"

#include <ctype.h>
#include <inttypes.h>

#define CONSTANTS_IN_ERRORS 12

struct number {
	bool is_negative;
	uint64_t magnitude;
};

static uint64_t greatest(const struct event_field *field)
{
	return field_all_bits(field) >> field->place.is_signed;
}

static uint64_t least(const struct event_field *field)
{
	return field->place.is_signed ? ~greatest(field) : 0;
}

static uint64_t extend(const struct event_field *field, uint64_t bits)
{
	bits &= field_all_bits(field);
	return bits > greatest(field) ? bits | least(field) : bits;
}

static bool is_number(const struct token *value)
{
	return value->kind == TOKEN_WORD &&
	       (value->text[0] == '-' ? value->text[1] != 'E'
				      : isdigit((unsigned char)value->text[0]));
}

static bool parse_number(const struct token *value, struct number *number, struct error *err)
{
	const char *digits = value->text + (value->text[0] == '-');
	char *end;

	errno = 0;
	number->magnitude = strtoull(digits, &end, 0);
	number->is_negative = digits != value->text && number->magnitude;
	if (!isdigit((unsigned char)*digits) || *end)
		return token_error(value, err, "this is not a number like 42, -1, 0x2a or 0644");
	return !errno || token_error(value, err, "this number has more than 64 bits");
}

static bool find_syscall(const struct token *value, uint64_t *bits, struct error *err)
{
	struct nearest nearest = {.wanted = value->text};
	long number = syscall_number(value->text);

	*bits = (uint64_t)number;
	if (number >= 0)
		return true;
	for (long known = 0; known < NAMED_SYSCALLS; known++)
		if (syscall_name(known))
			nearest_offer(&nearest, syscall_name(known), syscall_name(known));
	if (*nearest.best)
		return token_error(value, err, "no such system call; did you mean %s?",
				   nearest.best);
	return token_error(value, err, "this architecture has no such system call");
}

static bool find_errno(const struct event_field *field, const struct token *value, uint64_t *bits,
		       struct error *err)
{
	bool is_negative = value->text[0] == '-';
	uint64_t number = (uint64_t)errno_number(value->text + is_negative);

	if (!number)
		return token_error(value, err, "no such error number; write one as -ENOENT");
	/* It would silently match a result of 2, and no failure. */
	if (!is_negative && field_has_errors(field) && equals(field->name, "ret"))
		return token_error(value, err, "the kernel's errors are negative; write -%s",
				   value->text);
	*bits = extend(field, is_negative ? -number : number);
	return true;
}

static bool find_constant(const struct event_field *field, const struct token *value,
			  uint64_t *bits, struct error *err)
{
	struct name_list known = {.limit = CONSTANTS_IN_ERRORS};
	struct nearest nearest = {.wanted = value->text};

	VEC_FOR_EACH(constant, &field->constants) {
		if (equals(constant->name, value->text)) {
			*bits = extend(field, constant->value);
			return true;
		}
		nearest_offer(&nearest, constant->name, constant->name);
		name_list_add(&known, constant->name);
	}
	if (field->meaning == MEANS_SYSCALL)
		return find_syscall(value, bits, err);
	if (value->text[0] == '-' || errno_number(value->text))
		return find_errno(field, value, bits, err);
	if (field_is_address(field) && equals(value->text, "NULL")) {
		*bits = 0;
		return true;
	}
	if (field_is_untyped(field))
		return token_error(value, err, "expected a number, or a string in quotes");
	if (*nearest.best)
		return token_error(value, err, "'%s' has no such value; did you mean %s?",
				   field->name, nearest.best);
	if (known.count)
		return token_error(value, err, "'%s' takes a number, or one of: %s", field->name,
				   name_list_finish(&known));
	return token_error(value, err, "expected a number, as the type of '%s' is %s", field->name,
			   field->type);
}

bool where_value(const struct event_field *field, const struct token *value, bool either_sign,
		 uint64_t *bits, struct error *err)
{
	struct number number;

	if (!is_number(value))
		return find_constant(field, value, bits, err);
	if (equals(field->type, "microseconds") && ends_with(value->text, "s"))
		return token_error(value, err,
				   "'%s' is a plain number of microseconds; --slower takes units",
				   field->name);
	if (!parse_number(value, &number, err))
		return false;

	uint64_t above = either_sign ? field_all_bits(field) : greatest(field);
	uint64_t below = either_sign ? field_all_bits(field) / 2 + 1 : -least(field);

	if (number.magnitude > (number.is_negative ? below : above))
		return token_error(value, err, "'%s' only goes from %" PRId64 " to %" PRIu64,
				   field->name, (int64_t)least(field), greatest(field));
	*bits = extend(field, number.is_negative ? -number.magnitude : number.magnitude);
	return true;
}

bool where_integer_test(const struct event_field *field, enum token_kind comparison,
			const struct token *value, struct field_test *test, struct error *err)
{
	bool is_equality = comparison == TOKEN_EQUAL || comparison == TOKEN_UNEQUAL;
	uint64_t low = 0;

	if (comparison == TOKEN_MATCH)
		return token_error(value, err, "'~' is for strings, and the type of '%s' is %s",
				   field->name, field->type);
	if (!where_value(field, value, is_equality, &low, err))
		return false;
	if (field->meaning == MEANS_SYSCALL && !is_number(value))
		test->place.source = FIELD_SYSCALL_NUMBER;

	uint64_t high = low;

	if (comparison == TOKEN_AT_LEAST || comparison == TOKEN_LESS)
		high = greatest(field);
	else if (!is_equality)
		low = least(field);
	test->range.low = low;
	test->range.span = high - low;
	return true;
}

/* The kernel keeps a NUL at the end of a thread's name; other arrays may be full. */
static size_t longest_value(const struct event_field *field)
{
	if (field->place.source != FIELD_CHAR_ARRAY)
		return SIZE_MAX;
	return field->place.size - ends_with(field->name, "comm");
}

bool where_string_test(const struct event_field *field, enum token_kind comparison,
		       const struct token *value, struct field_program *program, size_t *used_words,
		       struct field_test *test, struct error *err)
{
	bool is_prefix = comparison == TOKEN_MATCH && ends_with(value->text, "*");
	size_t length = strlen(value->text) - is_prefix;
	size_t words = length / sizeof(program->text[0]) + 1;

	if (comparison > TOKEN_MATCH)
		return token_error(value, err, "'%s' is a string; compare it with ==, != or ~",
				   field->name);
	if (comparison == TOKEN_MATCH && strcspn(value->text, "*?[") < length)
		return token_error(value, err, "the only wildcard is one '*' at the end");
	if (length > longest_value(field))
		return token_error(value, err, "'%s' holds only %zu bytes; write \"%.*s\"",
				   field->name, longest_value(field), (int)longest_value(field),
				   value->text);
	if (*used_words + words > FIELD_TEXT_WORDS)
		return token_error(value, err, "the strings together pass the limit of %zu bytes",
				   sizeof(program->text));
	memcpy(program->text + *used_words, value->text, length);
	test->string.first_word = (uint16_t)*used_words;
	test->string.length = (uint8_t)length;
	test->string.is_prefix = is_prefix;
	*used_words += words;
	return true;
}
