/* A --where expression; and after a newline, if there is one, a --weight field. */
#include "fuzz.h"

#include "events/where.h"

/* What the BPF code relies on: tests lead only forward, and strings lie inside the program. */
static void check_test(const struct field_program *program, size_t index)
{
	const struct field_test *test = &program->tests[index];

	for (size_t i = 0; i < ARRAY_SIZE(test->next); i++)
		REQUIRE(test->next[i] == FIELD_ACCEPT || test->next[i] == FIELD_REJECT ||
			(test->next[i] > index && test->next[i] < program->test_count));
	REQUIRE(test->place.source < FIELD_CHAR_ARRAY ||
		test->string.first_word * sizeof(*program->text) + test->string.length <
			sizeof(program->text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct event_format *format;
	AUTO_FREE char *text = fuzz_text(data, size);
	char *weight = text, *where = strsep(&weight, "\n");
	struct field_program program;
	struct error err = {0};

	if (!format)
		REQUIRE((format = event_format_parse("test:sample", fuzz_event_format, &err)));
	if (!where_compile(format, where, weight, &program, &err)) {
		REQUIRE(err.kind == ERROR_USAGE);
		return 0;
	}
	REQUIRE(program.test_count <= FIELD_MAX_TESTS);
	for (size_t i = 0; i < program.test_count; i++)
		check_test(&program, i);
	return 0;
}
