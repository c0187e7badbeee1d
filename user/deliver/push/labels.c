#include "deliver/push/labels.h"

#include "util/basics.h"
#include "util/scope.h"
#include "util/text.h"

#include <ctype.h>
#include <sys/utsname.h>

#define RESERVED_PREFIX "__"

static bool has_label(const label_list *labels, const char *name)
{
	VEC_FOR_EACH(label, labels)
		if (equals(label->name, name))
			return true;
	return false;
}

static bool is_identifier(const char *name)
{
	for (const char *next = name; *next; next++)
		if (!isalnum((unsigned char)*next) && *next != '_')
			return false;
	return *name && !isdigit((unsigned char)*name);
}

static bool check_label(const label_list *labels, const struct push_label *label, struct error *err)
{
	if (strlen(label->name) > LABEL_MAX_NAME_BYTES ||
	    strlen(label->value) > LABEL_MAX_VALUE_BYTES)
		return error_usage(err, "a label's name has at most %d bytes, and its value %d",
				   LABEL_MAX_NAME_BYTES, LABEL_MAX_VALUE_BYTES);
	if (!is_identifier(label->name))
		return error_usage(
			err,
			"'%s' cannot name a label; use letters, digits and '_', and no digit first",
			label->name);
	if (starts_with(label->name, RESERVED_PREFIX) || equals(label->name, LABEL_EVENT))
		return error_usage(err, "the label '%s' is reserved; choose another name",
				   label->name);
	if (has_label(labels, label->name))
		return error_usage(err, "the label '%s' is given twice", label->name);
	return *label->value || error_usage(err, "the label '%s' has no value", label->name);
}

static bool add_label(label_list *labels, const char *text, struct error *err)
{
	AUTO_FREE char *copy = strdup(text);

	if (!copy || !VEC_RESERVE(labels, labels->count + 1))
		return error_no_memory(err);

	struct push_label label = {.value = copy};

	label.name = strsep(&label.value, "=");
	if (!label.value)
		return error_usage(err, "the label '%s' is not of the form NAME=VALUE", text);
	if (!check_label(labels, &label, err))
		return false;
	/* Pyroscope refuses a whole profile over a value that is not UTF-8. */
	text_make_printable(label.value);
	labels->items[labels->count++] = (struct push_label){TAKE(copy), label.value};
	return true;
}

static bool add_default(label_list *labels, const char *name, const char *value, struct error *err)
{
	char text[LABEL_MAX_VALUE_BYTES];

	snprintf(text, sizeof(text), "%s=%s", name, value);
	return has_label(labels, name) || !*value || add_label(labels, text, err);
}

bool labels_parse(label_list *labels, const string_list *given, struct error *err)
{
	struct utsname system = {0};

	if (given->count > LABELS_MAX_GIVEN)
		return error_usage(err, "%zu labels are more than the limit of %d", given->count,
				   LABELS_MAX_GIVEN);
	VEC_FOR_EACH(text, given)
		if (!add_label(labels, *text, err))
			return false;
	uname(&system);
	return add_default(labels, "service_name", "kprobe-prof", err) &&
	       add_default(labels, "hostname", system.nodename, err);
}

void labels_clear(label_list *labels)
{
	VEC_FOR_EACH(label, labels)
		free(label->name);
	VEC_FREE(labels);
}
