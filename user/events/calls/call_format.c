#include "events/calls/call_format.h"

#include "arch/arch.h"
#include "util/basics.h"

struct event_field call_word(const char *name, size_t offset, bool is_users)
{
	return (struct event_field){name, "long", field_in_word(offset, sizeof(uint64_t), true),
				    is_users ? MEANS_USER_WORD : MEANS_KERNEL_WORD};
}

static bool add_copy(struct event_format *format, struct event_field from, struct error *err)
{
	struct event_field *added = event_format_add(
		format,
		(struct event_field){from.name, from.type, from.place, from.meaning, from.refusal},
		err);

	if (!added)
		return false;
	VEC_FOR_EACH(constant, &from.constants)
		if (!event_format_add_bits(format, added, constant->name, constant->value,
					   constant->mask))
			return error_no_memory(err);
	return true;
}

struct event_format *call_format_new(const char *event, struct event_field ret, bool is_users,
				     struct error *err)
{
	AUTO(event_format_free) struct event_format *format = event_format_new(event, err);
	struct event_field duration = {
		"duration", "microseconds",
		field_in_word(offsetof(struct call_fields, duration_us), sizeof(uint64_t), false)};

	ret.name = "ret";
	if (!format || !add_copy(format, ret, err) || !add_copy(format, duration, err))
		return NULL;
	format->has_user_pointers = is_users;
	return TAKE(format);
}

static bool is_reserved(const char *name)
{
	return equals(name, "ret") || equals(name, "duration") ||
	       (starts_with(name, "arg") && name[3] && !name[3 + strspn(name + 3, "0123456789")]);
}

bool call_format_add_argument(struct event_format *format, size_t index, struct event_field field,
			      struct error *err)
{
	char numbered[16];

	if (field.name && *field.name && !is_reserved(field.name) && !add_copy(format, field, err))
		return false;
	snprintf(numbered, sizeof(numbered), "arg%zu", index);
	field.name = numbered;
	return add_copy(format, field, err);
}

bool call_format_add_words(struct event_format *format, struct error *err)
{
	for (size_t i = 0; i < MIN(arch_native()->arguments.count, CALL_ARGUMENTS); i++)
		if (!call_format_add_argument(
			    format, i,
			    call_word(NULL, ARGUMENT_OFFSET(i), format->has_user_pointers), err))
			return false;
	return true;
}

bool call_format_refuse_clone(struct event_format *format, const char *function, struct error *err)
{
	char why[sizeof(err->message)];

	snprintf(
		why, sizeof(why),
		"%s is a clone, whose arguments and result the compiler may have dropped or moved; "
		"time a caller instead",
		function);

	uint32_t id = intern_add(&format->strings, why, strlen(why));

	if (id == INTERN_NONE)
		return error_no_memory(err);
	VEC_FOR_EACH(field, &format->fields)
		if (!equals(field->name, "duration"))
			field->refusal = intern_key(&format->strings, id);
	return true;
}
