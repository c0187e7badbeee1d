#include "events/event_format.h"

#include "events/suggestions.h"
#include "util/basics.h"

#include <inttypes.h>

/* What may follow a field's name and a colon, besides the strings. */
static const struct cast {
	const char *name;
	enum field_meaning meaning;
	uint8_t size;
	bool is_signed;
} casts[] = {
	{"s8", MEANS_NUMBER, 1, true},
	{"u8", MEANS_NUMBER, 1},
	{"x8", MEANS_BITS, 1},
	{"s16", MEANS_NUMBER, 2, true},
	{"u16", MEANS_NUMBER, 2},
	{"x16", MEANS_BITS, 2},
	{"s32", MEANS_NUMBER, 4, true},
	{"u32", MEANS_NUMBER, 4},
	{"x32", MEANS_BITS, 4},
	{"s64", MEANS_NUMBER, 8, true},
	{"u64", MEANS_NUMBER, 8},
	{"x64", MEANS_BITS, 8},
	{"errno", MEANS_ERRNO, 4, true},
	{"syscall", MEANS_SYSCALL, 4, true},
	{"pointer", MEANS_ADDRESS_OR_ERRNO, 8},
};

static const char *keep(struct event_format *format, const char *text)
{
	uint32_t id = intern_add(&format->strings, text, strlen(text));

	return id == INTERN_NONE ? NULL : intern_key(&format->strings, id);
}

struct event_format *event_format_new(const char *event, struct error *err)
{
	AUTO(event_format_free) struct event_format *format = allocate_zeroed(sizeof(*format), err);

	if (!format || (format->event = keep(format, event)))
		return TAKE(format);
	error_no_memory(err);
	return NULL;
}

struct event_field *event_format_add(struct event_format *format, struct event_field field,
				     struct error *err)
{
	field.name = keep(format, field.name);
	field.type = keep(format, field.type);
	if (field.name && field.type &&
	    (!field.refusal || (field.refusal = keep(format, field.refusal))) &&
	    VEC_PUSH(&format->fields, field))
		return &format->fields.items[format->fields.count - 1];
	error_no_memory(err);
	return NULL;
}

bool event_format_add_bits(struct event_format *format, struct event_field *field, const char *name,
			   uint64_t value, uint64_t mask)
{
	name = keep(format, name);
	return name && VEC_PUSH(&field->constants, (struct field_constant){name, value, mask});
}

void event_format_free(struct event_format *format)
{
	if (!format)
		return;
	VEC_FOR_EACH(field, &format->fields)
		VEC_FREE(&field->constants);
	VEC_FREE(&format->fields);
	intern_clear(&format->strings);
	free(format);
}

struct event_field *event_format_find(const struct event_format *format, const char *name)
{
	VEC_FOR_EACH(field, &format->fields)
		if (equals(field->name, name))
			return field;
	return NULL;
}

static bool is_usable(const struct event_field *field)
{
	return field->place.source != FIELD_NONE && !field->refusal;
}

static void reject_name(const struct event_format *format, const char *name, struct error *err)
{
	struct nearest nearest = {.wanted = name};
	struct name_list known = {0};

	VEC_FOR_EACH(field, &format->fields) {
		if (!is_usable(field))
			continue;
		nearest_offer(&nearest, field->name, field->name);
		name_list_add(&known, field->name);
	}
	if (starts_with(format->event, "uprobe:") &&
	    (equals(name, "ret") || equals(name, "duration")))
		error_usage(err, "%s has no field '%s', as it sees only the entry; 'call:%s' has",
			    format->event, name, format->event + strlen("uprobe:"));
	else if (*nearest.best)
		error_usage(err, "%s has no field '%s'; did you mean '%s'? Its fields are: %s",
			    format->event, name, nearest.best, name_list_finish(&known));
	else if (!known.count)
		error_usage(err, "%s has no field '%s', nor any other", format->event, name);
	else
		error_usage(err, "%s has no field '%s'; its fields are: %s", format->event, name,
			    name_list_finish(&known));
	err->errno_value = ENOENT;
}

static const struct event_field *usable_field(const struct event_format *format, const char *name,
					      struct error *err)
{
	const struct event_field *field = event_format_find(format, name);

	if (!field)
		reject_name(format, name, err);
	else if (is_usable(field))
		return field;
	else if (field->refusal)
		error_usage(err, "%s cannot give '%s': %s", format->event, name, field->refusal);
	else if (field->is_common)
		error_usage(err,
			    "the kernel does not give '%s' to BPF; of the common fields only "
			    "common_pid can be used",
			    name);
	else
		error_usage(err, "'%s' of %s is a %s; only integers and strings can be used", name,
			    format->event, field->type);
	return NULL;
}

static bool cast_to_string(struct event_field *field, bool is_users, struct error *err)
{
	if (field_is_string(field) && !field_is_char_pointer(field))
		return true;
	if (field->place.size != sizeof(uint64_t))
		return error_usage(err, "'%s' has %d bytes, so it does not point to a string",
				   field->name, field->place.size);
	field->place.source = is_users ? FIELD_USER_POINTER : FIELD_KERNEL_POINTER;
	field->place.is_signed = false;
	field->meaning = MEANS_NUMBER;
	field->type = "char *";
	return true;
}

static bool cast_to_integer(struct event_field *field, const struct cast *cast, struct error *err)
{
	if (field_is_char_pointer(field))
		field->place.source = FIELD_INTEGER;
	if (field->place.source != FIELD_INTEGER)
		return error_usage(err, "'%s' is a %s, and cannot be read as %s", field->name,
				   field->type, cast->name);
	field->place =
		field_narrowed(field->place, MIN(cast->size, field->place.size), cast->is_signed);
	field->meaning = cast->meaning;
	field->type = cast->name;
	return true;
}

static bool apply_cast(const struct event_format *format, const char *type,
		       struct event_field *field, struct error *err)
{
	bool is_users = format->has_user_pointers || field->meaning == MEANS_USER_WORD ||
			field->place.source == FIELD_USER_POINTER;

	field->constants.count = 0;
	if (equals(type, "string") || equals(type, "ustring"))
		return cast_to_string(field, is_users || *type == 'u', err);
	for (size_t i = 0; i < ARRAY_SIZE(casts); i++)
		if (equals(type, casts[i].name))
			return cast_to_integer(field, &casts[i], err);
	return error_usage(
		err,
		"no type '%s'; after '%s:' write string, ustring, errno, syscall, pointer, "
		"or s, u or x (hexadecimal) and 8, 16, 32 or 64",
		type, field->name);
}

bool event_format_pick(const struct event_format *format, const char *wanted,
		       struct event_field *field, struct error *err)
{
	const char *colon = strchrnul(wanted, ':');
	AUTO_FREE char *name = strndup(wanted, (size_t)(colon - wanted));

	if (!name)
		return error_no_memory(err);

	const struct event_field *found = usable_field(format, name, err);

	if (!found)
		return false;
	*field = *found;
	return !*colon || apply_cast(format, colon + 1, field, err);
}

void event_format_print(FILE *out, const struct event_format *format)
{
	VEC_FOR_EACH(field, &format->fields) {
		if (field->is_common || !is_usable(field))
			continue;
		if (field_is_string(field))
			fprintf(out, " %s:string", field->name);
		else if (field_is_address(field))
			fprintf(out, " %s:pointer", field->name);
		else
			fprintf(out, " %s:%c%d", field->name, field->place.is_signed ? 's' : 'u',
				field->place.size * CHAR_BIT);
	}
}

void event_format_print_constants(FILE *out, const struct event_format *format)
{
	VEC_FOR_EACH(field, &format->fields)
		VEC_FOR_EACH(constant, &field->constants)
			fprintf(out, "    %s: %s = %" PRId64 "\n", field->name, constant->name,
				(int64_t)constant->value);
}
