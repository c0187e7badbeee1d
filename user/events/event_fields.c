#include "events/event_fields.h"

#include "events/field_text.h"
#include "events/where.h"
#include "util/basics.h"

#define NAMES_IN_WARNINGS 3

struct compiled_fields {
	struct event_fields shared;
	struct event_format *format;
	struct event_field splits[FIELD_MAX_SPLITS];
	const struct warnings *warnings;
	bool has_hinted[FIELD_MAX_SPLITS];
};

/* Whether the value looks as if the field were read as the wrong type. A warning then says so. */
static bool hint_at_type(const struct compiled_fields *compiled, const struct event_field *field,
			 struct split_value value, const char *spelt)
{
	if (field_is_untyped(field) && starts_with(spelt, "0x")) {
		warnings_add(
			compiled->warnings,
			"%s does not say what type '%s' has; if it is a string or an int, split by "
			"%s:string or %s:s32",
			compiled->format->event, field->name, field->name, field->name);
		return true;
	}
	/* BTF does not tell a kernel function's __user pointers from the others. */
	if (field->place.source == FIELD_KERNEL_POINTER && value.missing == CODE_OF_UNREADABLE) {
		warnings_add(compiled->warnings,
			     "'%s' of %s points to no string in the kernel; if it points into a "
			     "program, split by %s:ustring",
			     field->name, compiled->format->event, field->name);
		return true;
	}
	return false;
}

static void name_leaf(struct event_fields *fields, size_t index, struct split_value value,
		      char *text, size_t size)
{
	struct compiled_fields *compiled = (struct compiled_fields *)fields;
	const struct event_field *field = &compiled->splits[index];
	char spelt[FIELD_TEXT_SIZE];

	field_spell(field, value, spelt);
	snprintf(text, size, "[%s=%s]", field->name, spelt);
	if (!compiled->has_hinted[index])
		compiled->has_hinted[index] = hint_at_type(compiled, field, value, spelt);
}

static bool compile_splits(struct compiled_fields *compiled, const string_list *names,
			   struct error *err)
{
	struct field_program *program = &compiled->shared.program;

	if (names->count > FIELD_MAX_SPLITS)
		return error_usage(err, "%zu fields are more than the limit of %d", names->count,
				   FIELD_MAX_SPLITS);
	for (size_t i = 0; i < names->count; i++) {
		struct event_field *field = &compiled->splits[i];

		if (!event_format_pick(compiled->format, names->items[i], field, err))
			return false;
		program->splits[i] = (struct field_split){field->place, field_has_errors(field)};
		if (field->meaning == MEANS_SYSCALL)
			program->splits[i].place.source = FIELD_SYSCALL_NUMBER;
		program->reads_strings |= field_is_string(field);
	}
	compiled->shared.split_count = names->count;
	return true;
}

static void note_user_string(struct field_program *program, struct field_place place)
{
	for (size_t i = 0; i < program->paged_count; i++)
		if (program->paged[i] == place.offset)
			return;
	if (place.source == FIELD_USER_POINTER && program->paged_count < FIELD_MAX_PAGED)
		program->paged[program->paged_count++] = place.offset;
}

static uint32_t word_bit(struct field_place place)
{
	size_t word = place.offset / sizeof(uint64_t);

	return place.source != FIELD_NONE && word < 32 ? 1U << word : 0;
}

static void note_what_is_read(struct field_program *program)
{
	program->needed_words = word_bit(program->weight);
	for (size_t i = 0; i < FIELD_MAX_SPLITS; i++)
		note_user_string(program, program->splits[i].place);
	for (size_t i = 0; i < program->test_count; i++) {
		note_user_string(program, program->tests[i].place);
		program->needed_words |= word_bit(program->tests[i].place);
	}
}

struct event_fields *event_fields_compile(const struct event_request *request,
					  struct event_format *format, struct error *err)
{
	struct compiled_fields *compiled = format ? allocate_zeroed(sizeof(*compiled), err) : NULL;

	if (!compiled) {
		event_format_free(format);
		return NULL;
	}

	AUTO(event_fields_free) struct event_fields *fields = &compiled->shared;

	compiled->format = format;
	compiled->warnings = request->warnings;
	fields->name_leaf = name_leaf;
	if (!where_compile(format, request->where, request->weight, &fields->program, err))
		return NULL;
	if (!compile_splits(compiled, &request->split_fields, err)) {
		error_format_prefix(err, "--split");
		return NULL;
	}
	note_what_is_read(&fields->program);
	return TAKE(fields);
}

bool event_fields_equal(const struct event_fields *a, const struct event_fields *b)
{
	/* A program starts zeroed and is filled member by member, so its unused bytes agree. */
	const void *first = &a->program, *second = &b->program;

	return memcmp(first, second, sizeof(a->program)) == 0;
}

void event_fields_free(struct event_fields *fields)
{
	if (fields)
		event_format_free(((struct compiled_fields *)fields)->format);
	free(fields);
}

bool omissions_note(struct glob_omissions *omissions, const struct event_search *search,
		    const char *name, bool is_added)
{
	omissions->added += is_added;
	if (is_added)
		return true;
	if (search->err->kind != ERROR_USAGE || search->err->errno_value != ENOENT)
		return false;
	if (!omissions->left_out.count)
		omissions->first = *search->err;
	omissions->left_out.limit = NAMES_IN_WARNINGS;
	name_list_add(&omissions->left_out, name);
	return true;
}

bool omissions_report(struct glob_omissions *omissions, const struct event_search *search,
		      const char *glob)
{
	size_t count = omissions->left_out.count;

	if (count && !omissions->added) {
		*search->err = omissions->first;
		return false;
	}
	if (count)
		warnings_add(search->warnings,
			     "left out %zu of the %zu matches of '%s', which lack a field of "
			     "--where, --weight or --split: %s",
			     count, count + omissions->added, glob,
			     name_list_finish(&omissions->left_out));
	return true;
}
