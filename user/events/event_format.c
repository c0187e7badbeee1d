#include "events/event_format.h"

#include "events/suggestions.h"
#include "util/basics.h"

#include <traceevent/event-parse.h>

/* A system call's argument is stored as an unsigned long, whose upper half can hold anything. */
static const struct {
	const char *type;
	uint8_t size;
	bool is_signed;
} argument_types[] = {
	{"int", 4, true},	 {"__s32", 4, true},	     {"s32", 4, true},
	{"pid_t", 4, true},	 {"clockid_t", 4, true},     {"timer_t", 4, true},
	{"mqd_t", 4, true},	 {"key_t", 4, true},	     {"key_serial_t", 4, true},
	{"rwf_t", 4, true},	 {"unsigned int", 4, false}, {"unsigned", 4, false},
	{"u32", 4, false},	 {"__u32", 4, false},	     {"uint32_t", 4, false},
	{"uint", 4, false},	 {"uid_t", 4, false},	     {"gid_t", 4, false},
	{"qid_t", 4, false},	 {"umode_t", 2, false},	     {"old_uid_t", 2, false},
	{"old_gid_t", 2, false}, {"long", 8, true},	     {"off_t", 8, true},
	{"loff_t", 8, true},	 {"ssize_t", 8, true},
};

static const char *without_const(const char *type)
{
	return starts_with(type, "const ") ? type + strlen("const ") : type;
}

static void narrow_argument(const char *type, struct field_place *place)
{
	if (starts_with(type, "enum "))
		type = "unsigned int";
	for (size_t i = 0; i < ARRAY_SIZE(argument_types); i++) {
		if (!equals(type, argument_types[i].type) || argument_types[i].size > place->size)
			continue;
		if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
			place->offset += place->size - argument_types[i].size;
		place->size = argument_types[i].size;
		place->is_signed = argument_types[i].is_signed;
	}
}

static enum field_source source_of(const struct tep_format_field *field, bool is_syscall)
{
	bool is_word = field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8;

	if (field->offset < 0 || field->offset > INT16_MAX || field->size <= 0 ||
	    field->size > INT16_MAX)
		return FIELD_NONE;
	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		if (!strstr(field->type, "char") || field->size != sizeof(uint32_t))
			return FIELD_NONE;
		return field->flags & TEP_FIELD_IS_RELATIVE ? FIELD_REL_LOC : FIELD_DATA_LOC;
	}
	if (field->flags & TEP_FIELD_IS_ARRAY)
		return starts_with(without_const(field->type), "char[") ? FIELD_CHAR_ARRAY
									: FIELD_NONE;
	if (!is_word)
		return FIELD_NONE;
	if (equals(without_const(field->type), "char *"))
		return is_syscall ? FIELD_USER_POINTER : FIELD_KERNEL_POINTER;
	return FIELD_INTEGER;
}

static struct field_place place_of(const struct tep_format_field *field, bool is_syscall)
{
	struct field_place place = {.offset = (uint16_t)field->offset,
				    .size = (uint16_t)field->size,
				    .source = source_of(field, is_syscall)};

	if (place.source != FIELD_INTEGER)
		return place;
	place.is_signed = (field->flags & TEP_FIELD_IS_SIGNED) != 0;
	if (is_syscall)
		narrow_argument(without_const(field->type), &place);
	return place;
}

static bool add_fields(struct event_format *format, const struct tep_format *parsed)
{
	bool is_syscall = tracepoint_is_syscall(format->event);

	for (const struct tep_format_field *field = parsed->fields; field; field = field->next) {
		/* The call's number and the copies of user memory are not in what BPF is given. */
		if (is_syscall && starts_with(field->name, "__"))
			continue;
		if (!VEC_PUSH(&format->fields, (struct event_field){field->name, field->type,
								    place_of(field, is_syscall)}))
			return false;
	}
	/* The kernel overwrites the common fields. Only common_pid can be had another way. */
	for (const struct tep_format_field *field = parsed->common_fields; field;
	     field = field->next) {
		struct event_field common = {field->name, field->type, .is_common = true};

		if (equals(field->name, "common_pid"))
			common.place = (struct field_place){.size = sizeof(pid_t),
							    .source = FIELD_CURRENT_TID,
							    .is_signed = true};
		if (!VEC_PUSH(&format->fields, common))
			return false;
	}
	return true;
}

static struct event_field *find_field(const struct event_format *format, const char *name)
{
	VEC_FOR_EACH(field, &format->fields)
		if (equals(field->name, name))
			return field;
	return NULL;
}

/* The field that an expression is, apart from casts and masks. */
static struct event_field *field_printed_by(const struct event_format *format,
					    const struct tep_print_arg *arg)
{
	if (!arg)
		return NULL;
	if (arg->type == TEP_PRINT_TYPE)
		return field_printed_by(format, arg->typecast.item);
	if (arg->type == TEP_PRINT_OP && equals(arg->op.op, "&"))
		return field_printed_by(format, arg->op.left);
	return arg->type == TEP_PRINT_FIELD ? find_field(format, arg->field.name) : NULL;
}

static bool add_constants(struct event_field *field, const struct tep_print_flag_sym *symbol)
{
	for (; field && symbol; symbol = symbol->next) {
		char *end = NULL;
		uint64_t value = symbol->value ? strtoull(symbol->value, &end, 0) : 0;

		/* An enum that the kernel did not export stays a word; a list can end in 0. */
		if (end != symbol->value && !*end && symbol->str && !equals(symbol->str, "0") &&
		    !VEC_PUSH(&field->constants, (struct field_constant){symbol->str, value}))
			return false;
	}
	return true;
}

static bool find_constants(struct event_format *format, const struct tep_print_arg *arg)
{
	if (!arg)
		return true;
	switch (arg->type) {
	case TEP_PRINT_SYMBOL:
		return add_constants(field_printed_by(format, arg->symbol.field),
				     arg->symbol.symbols);
	case TEP_PRINT_FLAGS:
		return add_constants(field_printed_by(format, arg->flags.field), arg->flags.flags);
	case TEP_PRINT_OP:
		return find_constants(format, arg->op.left) &&
		       find_constants(format, arg->op.right);
	default:
		return true;
	}
}

static bool fill(struct event_format *format, const char *text, struct error *err)
{
	struct tep_event *parsed = NULL;

	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(format->parser, sizeof(long));
	if (tep_parse_format(format->parser, &parsed, text, strlen(text), "") || !parsed)
		return error_set(err, "cannot understand the format of '%s'", format->event);
	if (!add_fields(format, &parsed->format))
		return error_no_memory(err);
	for (const struct tep_print_arg *arg = parsed->print_fmt.args; arg; arg = arg->next)
		if (!find_constants(format, arg))
			return error_no_memory(err);
	return true;
}

struct event_format *event_format_parse(const char *event, const char *text, struct error *err)
{
	AUTO(event_format_free) struct event_format *format = calloc(1, sizeof(*format));

	if (format) {
		format->event = strdup(event);
		format->parser = tep_alloc();
	}
	if (!format || !format->event || !format->parser) {
		error_no_memory(err);
		return NULL;
	}
	return fill(format, text, err) ? TAKE(format) : NULL;
}

struct event_format *event_format_read(const struct tracepoints *all, const char *name,
				       struct error *err)
{
	AUTO_FREE char *text = tracepoints_read_file(all, name, "format", err);

	return text ? event_format_parse(name, text, err) : NULL;
}

void event_format_free(struct event_format *format)
{
	if (!format)
		return;
	VEC_FOR_EACH(field, &format->fields)
		VEC_FREE(&field->constants);
	VEC_FREE(&format->fields);
	tep_free(format->parser);
	free(format->event);
	free(format);
}

static void reject_name(const struct event_format *format, const char *name, struct error *err)
{
	struct nearest nearest = {.wanted = name};
	struct name_list known = {0};

	VEC_FOR_EACH(field, &format->fields) {
		if (field->place.source == FIELD_NONE)
			continue;
		nearest_offer(&nearest, field->name, field->name);
		name_list_add(&known, field->name);
	}
	if (*nearest.best)
		error_usage(err, "%s has no field '%s'; did you mean '%s'? Its fields are: %s",
			    format->event, name, nearest.best, name_list_finish(&known));
	else
		error_usage(err, "%s has no field '%s'; its fields are: %s", format->event, name,
			    name_list_finish(&known));
	err->errno_value = ENOENT;
}

const struct event_field *event_format_field(const struct event_format *format, const char *name,
					     struct error *err)
{
	const struct event_field *field = find_field(format, name);

	if (!field)
		reject_name(format, name, err);
	else if (field->place.source != FIELD_NONE)
		return field;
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

bool event_format_locate(const char *tracepoint, const char *field, uint32_t *tracepoint_id,
			 uint32_t *offset, struct error *err)
{
	AUTO(tracepoints_free) struct tracepoints *all = tracepoints_load(err);
	AUTO(event_format_free)
	struct event_format *format = all ? event_format_read(all, tracepoint, err) : NULL;
	const struct event_field *found = format ? event_format_field(format, field, err) : NULL;

	if (!found)
		return false;
	*offset = found->place.offset;
	return tracepoints_read_id(all, tracepoint, tracepoint_id, err);
}
