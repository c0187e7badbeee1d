/*
 *	any   = all {"||" all}
 *	all   = unary {"&&" unary}
 *	unary = "!" unary | "(" any ")" | test
 *	test  = (FIELD ["&" VALUE] | "(" FIELD "&" VALUE ")") [COMPARISON VALUE]
 *
 * Tests are emitted in order, and the operators only decide where each one leads.
 */
#include "events/where.h"

#include "events/where_values.h"
#include "util/basics.h"

struct compiler {
	const struct event_format *format;
	struct field_program *program;
	struct token token;
	size_t used_words;
	int nesting;
	struct error *err;
};

/* The jumps out of an expression that lead nowhere yet. Bit 2t + o stands for tests[t].next[o]. */
struct exits {
	uint64_t if_false, if_true;
};

_Static_assert(2 * FIELD_MAX_TESTS <= 64, "a bit for each jump");

static void lead_to(struct field_program *program, uint64_t jumps, uint8_t target)
{
	for (int jump = 0; jumps; jump++, jumps >>= 1)
		if (jumps & 1)
			program->tests[jump / 2].next[jump % 2] = target;
}

static struct exits negated(struct exits exits)
{
	return (struct exits){.if_false = exits.if_true, .if_true = exits.if_false};
}

static bool advance(struct compiler *compiler)
{
	return token_next(&compiler->token, compiler->err);
}

static bool expected(struct compiler *compiler, const char *what)
{
	return token_error(&compiler->token, compiler->err, "expected %s", what);
}

static bool is_comparison(const struct token *token)
{
	return token->kind >= TOKEN_EQUAL;
}

static bool advance_to_value(struct compiler *compiler)
{
	return advance(compiler) &&
	       (compiler->token.kind == TOKEN_WORD || compiler->token.kind == TOKEN_STRING ||
		expected(compiler, "a value"));
}

/* Tells "(flags & 3) == 1" from an expression in parentheses. */
static bool is_at_masked_operand(const struct compiler *compiler)
{
	static const enum token_kind shape[] = {TOKEN_OPEN, TOKEN_WORD, TOKEN_MASK, TOKEN_WORD,
						TOKEN_CLOSE};
	struct token ahead = compiler->token;

	for (size_t i = 0; i < ARRAY_SIZE(shape); i++)
		if (ahead.kind != shape[i] || !token_next(&ahead, IGNORE_ERROR))
			return false;
	return is_comparison(&ahead);
}

static bool parse_mask(struct compiler *compiler, const struct event_field *field,
		       struct field_test *test)
{
	uint64_t mask = UINT64_MAX;

	if (compiler->token.kind == TOKEN_MASK) {
		if (field_is_string(field))
			return token_error(&compiler->token, compiler->err,
					   "'%s' is a string, and has no bits to test",
					   field->name);
		if (!advance_to_value(compiler) ||
		    !where_value(field, &compiler->token, true, &mask, compiler->err) ||
		    !advance(compiler))
			return false;
	}
	test->range.mask = mask;
	return true;
}

static bool parse_comparison(struct compiler *compiler, const struct event_field *field,
			     struct field_test *test, bool *is_inverted)
{
	enum token_kind comparison = compiler->token.kind;
	const struct token *value = &compiler->token;

	if (!is_comparison(&compiler->token)) {
		/* On its own, an integer means "is not 0". */
		*is_inverted = true;
		return !field_is_string(field) || expected(compiler, "==, != or ~ after a string");
	}
	*is_inverted = comparison == TOKEN_UNEQUAL || comparison == TOKEN_LESS ||
		       comparison == TOKEN_GREATER;
	if (!advance_to_value(compiler))
		return false;
	if (field_is_char_pointer(field) && value->kind == TOKEN_WORD &&
	    strchr("0123456789", value->text[0]))
		test->place.source = FIELD_INTEGER;
	if (field_is_untyped(field) && value->kind == TOKEN_STRING &&
	    field->place.size == sizeof(uint64_t))
		test->place.source = field->meaning == MEANS_USER_WORD ? FIELD_USER_POINTER
								       : FIELD_KERNEL_POINTER;
	if (test->place.source < FIELD_CHAR_ARRAY)
		return where_integer_test(field, comparison, value, test, compiler->err) &&
		       advance(compiler);
	compiler->program->reads_strings = true;
	return where_string_test(field, comparison, value, compiler->program, &compiler->used_words,
				 test, compiler->err) &&
	       advance(compiler);
}

static bool parse_test(struct compiler *compiler, struct exits *exits)
{
	struct field_program *program = compiler->program;
	bool in_parentheses = compiler->token.kind == TOKEN_OPEN, is_inverted;

	if (in_parentheses && !advance(compiler))
		return false;
	if (compiler->token.kind != TOKEN_WORD)
		return expected(compiler, "a field's name, '!' or '('");
	if (program->test_count == FIELD_MAX_TESTS)
		return token_error(&compiler->token, compiler->err,
				   "this passes the limit of %d comparisons", FIELD_MAX_TESTS);

	struct event_field picked, *field = &picked;
	struct field_test *test = &program->tests[program->test_count];

	if (!event_format_pick(compiler->format, compiler->token.text, field, compiler->err))
		return false;
	test->place = field->place;
	if (!advance(compiler) || !parse_mask(compiler, field, test) ||
	    (in_parentheses && !advance(compiler)) ||
	    !parse_comparison(compiler, field, test, &is_inverted))
		return false;
	exits->if_false = UINT64_C(1) << 2 * program->test_count++;
	exits->if_true = exits->if_false << 1;
	if (is_inverted)
		*exits = negated(*exits);
	return true;
}

static bool parse_joined(struct compiler *compiler, enum token_kind joiner, struct exits *exits);

static bool parse_unary(struct compiler *compiler, struct exits *exits)
{
	enum token_kind first = compiler->token.kind;

	if ((first != TOKEN_NOT && first != TOKEN_OPEN) || is_at_masked_operand(compiler))
		return parse_test(compiler, exits);
	if (++compiler->nesting > WHERE_MAX_NESTING)
		return token_error(&compiler->token, compiler->err,
				   "this is nested deeper than the limit of %d", WHERE_MAX_NESTING);
	if (!advance(compiler) || !(first == TOKEN_NOT ? parse_unary(compiler, exits)
						       : parse_joined(compiler, TOKEN_OR, exits)))
		return false;
	compiler->nesting--;
	if (first == TOKEN_NOT) {
		*exits = negated(*exits);
		return true;
	}
	return compiler->token.kind == TOKEN_CLOSE ? advance(compiler)
						   : expected(compiler, "'&&', '||' or ')'");
}

/* "all" for TOKEN_AND, and "any" for TOKEN_OR. */
static bool parse_joined(struct compiler *compiler, enum token_kind joiner, struct exits *exits)
{
	bool is_and = joiner == TOKEN_AND;
	uint64_t *to_next = is_and ? &exits->if_true : &exits->if_false;
	uint64_t *to_end = is_and ? &exits->if_false : &exits->if_true, earlier_to_end = 0;

	while (is_and ? parse_unary(compiler, exits) : parse_joined(compiler, TOKEN_AND, exits)) {
		*to_end |= earlier_to_end;
		if (compiler->token.kind != joiner)
			return true;
		earlier_to_end = *to_end;
		lead_to(compiler->program, *to_next, (uint8_t)compiler->program->test_count);
		if (!advance(compiler))
			break;
	}
	return false;
}

static bool compile_tests(const struct event_format *format, const char *where,
			  struct field_program *program, struct error *err)
{
	struct compiler compiler = {format, program, {.source = where}, .err = err};
	struct exits exits = {0};

	if (strlen(where) > WHERE_MAX_LENGTH)
		return error_usage(err, "the expression is longer than the limit of %d bytes",
				   WHERE_MAX_LENGTH);
	if (!advance(&compiler) || !parse_joined(&compiler, TOKEN_OR, &exits))
		return false;
	lead_to(program, exits.if_true, FIELD_ACCEPT);
	lead_to(program, exits.if_false, FIELD_REJECT);
	return compiler.token.kind == TOKEN_END || expected(&compiler, "'&&', '||' or the end");
}

static bool compile_weight(const struct event_format *format, const char *weight,
			   struct field_program *program, struct error *err)
{
	struct event_field picked, *field = &picked;

	if (!event_format_pick(format, weight, field, err))
		return false;
	if (field_is_string(field) || field_is_address(field))
		return error_usage(err, "'%s' of %s is a %s; only integers can be added up", weight,
				   format->event, field->type);
	program->weight = field->place;
	return true;
}

bool where_compile(const struct event_format *format, const char *where, const char *weight,
		   struct field_program *program, struct error *err)
{
	memset(program, 0, sizeof(*program));
	if (where && !compile_tests(format, where, program, err))
		return error_prefix(err, "--where");
	if (weight && !compile_weight(format, weight, program, err))
		return error_prefix(err, "--weight");
	return true;
}
