/* Lines: a --where expression; and if there are more, a --weight field and those of --split. */
#include "fuzz.h"

#include "events/event_fields.h"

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
	AUTO_FREE char *text = fuzz_text(data, size);
	char *rest = text, *where = strsep(&rest, "\n"), *weight = strsep(&rest, "\n");
	AUTO_VEC string_list splits = {0};
	struct error err = {0};
	char leaf[64];

	while (rest)
		REQUIRE(VEC_PUSH(&splits, strsep(&rest, ",")));

	AUTO(event_fields_free)
	struct event_fields *fields = event_fields_compile(
		&(struct event_request){.where = where, .weight = weight, .split_fields = splits},
		event_format_parse("test:sample", fuzz_event_format, &err), &err);

	if (!fields) {
		REQUIRE(err.kind == ERROR_USAGE);
		return 0;
	}
	REQUIRE(fields->program.test_count <= FIELD_MAX_TESTS);
	for (size_t i = 0; i < fields->program.test_count; i++)
		check_test(&fields->program, i);
	for (size_t i = 0; i < fields->split_count; i++)
		fields->name_leaf(fields, i, (struct split_value){.number = -size, .text = where},
				  leaf, sizeof(leaf));
	return 0;
}
