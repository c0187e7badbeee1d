/* Turns one comparison of a --where expression into a field_test. */
#pragma once

#include "events/event_format.h"
#include "events/where_tokens.h"

/*
 * The bits of a number, or of one of the field's named constants, extended as the field is. With
 * `either_sign`, -1 and 0xffffffff both mean all of a 32-bit field's bits, as in C.
 */
bool where_value(const struct event_field *field, const struct token *value, bool either_sign,
		 uint64_t *bits, struct error *err);

/*
 * Both compare the field with `value`. They make the test for the opposite of TOKEN_UNEQUAL,
 * TOKEN_LESS and TOKEN_GREATER, since "less than the least" is not a range.
 */
bool where_integer_test(const struct event_field *field, enum token_kind comparison,
			const struct token *value, struct field_test *test, struct error *err);
/* Stores the string in the program, from `used_words` on. */
bool where_string_test(const struct event_field *field, enum token_kind comparison,
		       const struct token *value, struct field_program *program, size_t *used_words,
		       struct field_test *test, struct error *err);
