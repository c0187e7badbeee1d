/* A tracepoint's fields, as BPF sees them, from the text of its format file. */
#include "events/event_format.h"
#include "util/basics.h"

#include <ctype.h>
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

/* No format says so, but signed fields of these names hold an errno when they are negative. */
static const char *const result_names[] = {"ret", "retval", "rc",    "res",   "result",
					   "err", "error",  "errno", "status"};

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
		*place =
			field_narrowed(*place, argument_types[i].size, argument_types[i].is_signed);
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

static enum field_meaning meaning_of(const char *event, const struct event_field *field)
{
	if (field->place.source != FIELD_INTEGER)
		return MEANS_NUMBER;
	if (starts_with(event, "raw_syscalls:") && equals(field->name, "id"))
		return MEANS_SYSCALL;
	if (strchr(field->type, '*'))
		return MEANS_ADDRESS;
	for (size_t i = 0; field->place.is_signed && i < ARRAY_SIZE(result_names); i++)
		if (equals(field->name, result_names[i]))
			return MEANS_ERRNO;
	return MEANS_NUMBER;
}

static bool add_fields(struct event_format *format, const struct tep_format *parsed,
		       struct error *err)
{
	bool is_syscall = tracepoint_is_syscall(format->event);

	format->has_user_pointers = is_syscall;
	for (const struct tep_format_field *field = parsed->fields; field; field = field->next) {
		struct event_field own = {field->name, field->type, place_of(field, is_syscall)};

		/* The call's number and the copies of user memory are not in what BPF is given. */
		if (is_syscall && starts_with(field->name, "__"))
			continue;
		own.meaning = meaning_of(format->event, &own);
		if (!event_format_add(format, own, err))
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
		if (!event_format_add(format, common, err))
			return false;
	}
	return true;
}

/* An enum that the kernel did not export stays a word. */
static bool parse_constant(const char *text, uint64_t *value)
{
	char *end = NULL;

	*value = text ? strtoull(text, &end, 0) : 0;
	return end != text && !*end;
}

/* False unless it is made of numbers, by the operators that masks are written with. */
static bool evaluate(const struct tep_print_arg *arg, uint64_t *value)
{
	uint64_t left = 0, right = 0;

	if (!arg || arg->type == TEP_PRINT_TYPE)
		return arg && evaluate(arg->typecast.item, value);
	if (arg->type == TEP_PRINT_ATOM)
		return parse_constant(arg->atom.atom, value);
	if (arg->type != TEP_PRINT_OP || !evaluate(arg->op.right, &right) ||
	    (arg->op.left && arg->op.left->type != TEP_PRINT_NULL &&
	     !evaluate(arg->op.left, &left)))
		return false;
	if (equals(arg->op.op, "|"))
		*value = left | right;
	else if (equals(arg->op.op, "+"))
		*value = left + right;
	else if (equals(arg->op.op, "-"))
		*value = left - right;
	else if (equals(arg->op.op, "~"))
		*value = ~right;
	else if (equals(arg->op.op, "<<") && right < 64)
		*value = left << right;
	else
		return false;
	return true;
}

/* The field that an expression is, apart from casts and masks. Narrows `mask` by the latter. */
static struct event_field *field_printed_by(const struct event_format *format,
					    const struct tep_print_arg *arg, uint64_t *mask)
{
	uint64_t bits;

	if (!arg)
		return NULL;
	if (arg->type == TEP_PRINT_TYPE)
		return field_printed_by(format, arg->typecast.item, mask);
	if (arg->type == TEP_PRINT_OP && equals(arg->op.op, "&")) {
		if (evaluate(arg->op.right, &bits))
			*mask &= bits;
		return field_printed_by(format, arg->op.left, mask);
	}
	return arg->type == TEP_PRINT_FIELD ? event_format_find(format, arg->field.name) : NULL;
}

static bool add_constants(struct event_format *format, const struct tep_print_arg *printed,
			  const struct tep_print_flag_sym *symbol, bool are_flags)
{
	uint64_t mask = UINT64_MAX, value;
	struct event_field *field = field_printed_by(format, printed, &mask);

	if (field && are_flags && field->meaning == MEANS_NUMBER)
		field->meaning = MEANS_BITS;
	/* A list can end in 0. */
	for (; field && symbol; symbol = symbol->next)
		if (parse_constant(symbol->value, &value) && symbol->str && *symbol->str &&
		    !equals(symbol->str, "0") &&
		    !event_format_add_bits(format, field, symbol->str, value,
					   are_flags && value ? value : mask))
			return false;
	return true;
}

/* In `state & MASK ? __print_flags(...) : "R"`, the last part names the lack of any flag. */
static bool add_name_of_no_flags(struct event_format *format, const struct tep_print_arg_op *choice)
{
	const struct tep_print_arg *both = choice->right;
	uint64_t mask = UINT64_MAX;

	if (!equals(choice->op, "?") || !both || both->type != TEP_PRINT_OP || !both->op.left ||
	    !both->op.right || both->op.left->type != TEP_PRINT_FLAGS ||
	    both->op.right->type != TEP_PRINT_ATOM)
		return true;

	struct event_field *field = field_printed_by(format, choice->left, &mask);
	const char *name = both->op.right->atom.atom;

	return !field || !isalpha((unsigned char)*name) ||
	       event_format_add_bits(format, field, name, 0, mask);
}

static bool find_constants(struct event_format *format, const struct tep_print_arg *arg)
{
	if (!arg)
		return true;
	switch (arg->type) {
	case TEP_PRINT_SYMBOL:
		return add_constants(format, arg->symbol.field, arg->symbol.symbols, false);
	case TEP_PRINT_FLAGS:
		return add_constants(format, arg->flags.field, arg->flags.flags, true);
	case TEP_PRINT_OP:
		return find_constants(format, arg->op.left) &&
		       find_constants(format, arg->op.right) &&
		       add_name_of_no_flags(format, &arg->op);
	default:
		return true;
	}
}

DEFINE_AUTO(struct tep_handle *, tep_free)

static bool fill(struct event_format *format, const char *text, struct error *err)
{
	AUTO(tep_free) struct tep_handle *parser = tep_alloc();
	struct tep_event *parsed = NULL;

	if (!parser)
		return error_no_memory(err);
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(parser, sizeof(long));
	if (tep_parse_format(parser, &parsed, text, strlen(text), "") || !parsed)
		return error_set(err, "cannot understand the format of '%s'", format->event);
	if (!add_fields(format, &parsed->format, err))
		return false;
	for (const struct tep_print_arg *arg = parsed->print_fmt.args; arg; arg = arg->next)
		if (!find_constants(format, arg))
			return error_no_memory(err);
	return true;
}

struct event_format *event_format_parse(const char *event, const char *text, struct error *err)
{
	AUTO(event_format_free) struct event_format *format = event_format_new(event, err);

	return format && fill(format, text, err) ? TAKE(format) : NULL;
}

struct event_format *event_format_read(const struct tracepoints *all, const char *name,
				       struct error *err)
{
	AUTO_FREE char *text = tracepoints_read_file(all, name, "format", err);

	return text ? event_format_parse(name, text, err) : NULL;
}

bool event_format_locate(const char *tracepoint, const char *field, uint32_t *tracepoint_id,
			 uint32_t *offset, struct error *err)
{
	AUTO(tracepoints_free) struct tracepoints *all = tracepoints_load(err);
	AUTO(event_format_free)
	struct event_format *format = all ? event_format_read(all, tracepoint, err) : NULL;
	struct event_field found;

	if (!format || !event_format_pick(format, field, &found, err))
		return false;
	*offset = found.place.offset;
	return tracepoints_read_id(all, tracepoint, tracepoint_id, err);
}
