#include "profile/frame_set.h"

#include "profile/measures.h"
#include "profile/merge.h"
#include "util/basics.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdarg.h>

struct frame_key {
	const char *name, *owner; /* interned, so that the pointers tell them apart */
	uint32_t kind, role;
};

const char *const row_kind_names[] = {"function", "thread", "module", "line", "offset", NULL};

void frame_set_clear(struct frame_set *set)
{
	intern_clear(&set->names);
	intern_clear(&set->keys);
}

const char *frame_set_keep(struct frame_set *set, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		return NULL;
	text_make_printable(text);

	uint32_t id = intern_add(&set->names, text, (size_t)length);

	free(text);
	return id == INTERN_NONE ? NULL : intern_key(&set->names, id);
}

static struct frame_key key_of(const struct frame_set *set, const struct named_frame *frame)
{
	if (set->identity == IDENTITY_WITH_OWNER)
		return (struct frame_key){frame->name, frame->owner, frame->kind, frame->role};
	if (set->identity == IDENTITY_WITHOUT_OWNER && frame->role == ROLE_LABEL)
		return (struct frame_key){.name = frame->name, .role = ROLE_LABEL};
	return (struct frame_key){.name = frame->name};
}

/* When frames of one name are merged, the result keeps its owner only if they agree on it. */
static void reconcile(struct named_frame *known, const struct named_frame *namesake)
{
	if (namesake->kind == CODE_NONE)
		return;
	if (known->kind == CODE_NONE)
		*known = *namesake;
	else if (*namesake->owner && known->owner != namesake->owner)
		known->owner = "";
}

static bool add_frame(struct frame_set *set, struct named_frame frame, frame_list *list)
{
	if (!frame.name || !frame.owner)
		return false;

	struct frame_key key = key_of(set, &frame);
	uint32_t index = intern_add(&set->keys, &key, sizeof(key));

	if (index == INTERN_NONE)
		return false;
	if (index < set->frames->count)
		reconcile(&set->frames->items[index], &frame);
	else if (!VEC_PUSH(set->frames, frame))
		return false;
	return VEC_PUSH(list, index);
}

static const char *annotation_of(const struct named_frame *frame)
{
	if (frame->role == ROLE_INLINED)
		return ANNOTATION_INLINED;
	if (frame->kind == CODE_JIT)
		return ANNOTATION_JIT;
	return code_is_kernel(frame->kind) ? ANNOTATION_KERNEL : "";
}

static uint64_t place_in_file(const struct profile *profile,
			      const struct profile_location *location)
{
	const struct profile_mapping *mapping = profile_mapping(profile, location->mapping);

	return location->address - mapping->start + mapping->file_offset;
}

struct unnamed_place unnamed_place(const struct profile *profile, location_id id)
{
	const struct profile_location *location = profile_location(profile, id);
	struct unnamed_place place = {""};

	if (location->flags & LOCATION_BOUNDED && shown_function(profile, id) == location->function)
		snprintf(place.text, sizeof(place.text), "@0x%" PRIx64,
			 place_in_file(profile, location) - location->offset);
	return place;
}

/* Where there is no function to count from, the place in the file, or else the address. */
static void append_offset(const struct profile *profile, const struct profile_location *location,
			  char *text, size_t size)
{
	const struct profile_mapping *mapping = profile_mapping(profile, location->mapping);

	if (location->flags & LOCATION_NAMED || *text)
		text_append(text, size, "", "+0x%" PRIx64, location->offset);
	else if (location->kind == CODE_USER && mapping->end > mapping->start)
		text_append(text, size, "", "@0x%" PRIx64, place_in_file(profile, location));
	else if (location->address)
		text_append(text, size, "", "@0x%" PRIx64, location->address);
}

static bool add_code(struct frame_set *set, const struct profile *profile, location_id id,
		     const struct profile_line *line, bool inlined, frame_list *list)
{
	const struct profile_location *location = profile_location(profile, id);
	const struct naming *naming = &set->naming;
	const char *path =
		profile_string(profile, profile_mapping(profile, location->mapping)->name);
	const char *function = profile_string(profile, line->function);
	struct named_frame frame = {.owner = frame_set_keep(set, "%s", basename(path)),
				    .kind = location->kind,
				    .role = inlined ? ROLE_INLINED : ROLE_CODE,
				    .function = function};
	bool with_owner = naming->show_module && *basename(path) && *function != '[';
	bool with_line = naming->show_lines && line->file;
	char offset[2 * sizeof(struct unnamed_place)] = "", number[sizeof(":4294967295)")] = "";

	if (location->flags & LOCATION_INLINED)
		frame.role = ROLE_INLINED;
	if (starts_with(function, PROFILE_LOST_PREFIX) && location->kind == CODE_NONE)
		frame.role = ROLE_LOST;
	if (naming->unnamed_apart && !inlined)
		TEXT_APPEND(offset, "", "%s", unnamed_place(profile, id).text);
	frame.is_unnamed = *offset;
	/* Other programs' files, which have no accounts, give no kind for their code either. */
	frame.is_marker = location->kind == CODE_NONE && !profile_lacks_accounts(profile);
	if (naming->show_offset && !inlined)
		append_offset(profile, location, offset, sizeof(offset));
	if (with_line)
		snprintf(number, sizeof(number), ":%" PRIu32 ")", line->line);
	frame.name = frame_set_keep(set, "%s%s%s%s%s%s%s%s", with_owner ? basename(path) : "",
				    with_owner ? "`" : "", *function ? function : PROFILE_UNKNOWN,
				    offset, with_line ? " (" : "",
				    with_line ? basename(profile_string(profile, line->file)) : "",
				    number, naming->annotate ? annotation_of(&frame) : "");
	return add_frame(set, frame, list);
}

string_id shown_function(const struct profile *profile, location_id id)
{
	const struct profile_location *location = profile_location(profile, id);
	size_t count;
	const struct profile_line *lines = profile_lines(profile, id, &count);

	if (!(location->flags & LOCATION_NAMED) && count && lines[count - 1].function)
		return lines[count - 1].function;
	return location->function;
}

bool frame_set_add_location(struct frame_set *set, const struct profile *profile, location_id id,
			    frame_list *list)
{
	size_t count;
	const struct profile_line *lines = profile_lines(profile, id, &count);
	struct profile_line outermost = count ? lines[--count] : (struct profile_line){0};

	outermost.function = shown_function(profile, id);
	if (!add_code(set, profile, id, &outermost, false, list))
		return false;
	/* An inlined function has no offset of its own. */
	while (count && set->naming.rows != ROWS_OFFSET)
		if (!add_code(set, profile, id, &lines[--count], true, list))
			return false;
	return true;
}

static bool add_label(struct frame_set *set, const char *name, frame_list *list)
{
	return add_frame(set, (struct named_frame){name, "", CODE_NONE, ROLE_LABEL}, list);
}

static const char *thread_name(struct frame_set *set, const struct profile *profile,
			       const struct profile_sample *sample)
{
	const label_value *labels = sample->labels;
	const char *comm =
		labels[LABEL_COMM] ? profile_string(profile, labels[LABEL_COMM]) : PROFILE_UNNAMED;
	label_value pid = labels[LABEL_PID], tid = labels[LABEL_TID];

	if (pid && tid)
		return frame_set_keep(set, "%s-%" PRId32 "/%" PRId32, comm, label_number(pid),
				      label_number(tid));
	if (pid || tid)
		return frame_set_keep(set, "%s-%" PRId32, comm, label_number(pid ? pid : tid));
	return frame_set_keep(set, "%s", comm);
}

static const char *label_name(struct frame_set *set, const struct profile *profile,
			      const struct label_kind *kind, label_value value)
{
	if (kind->is_text)
		return frame_set_keep(set, "[%s %s]", kind->name, profile_string(profile, value));
	return frame_set_keep(set, "[%s %" PRId32 "]", kind->name, label_number(value));
}

bool is_label_frame(const char *name)
{
	for (const struct label_kind *kind = label_kinds; kind < label_kinds + LABEL_KINDS; kind++)
		if (kind->is_frame && *name == '[' && starts_with(name + 1, kind->name) &&
		    name[1 + strlen(kind->name)] == ' ' && ends_with(name, "]"))
			return true;
	return false;
}

static struct named_frame *last_frame(const struct frame_set *set, const frame_list *list)
{
	return &set->frames->items[list->items[list->count - 1]];
}

bool frame_set_add_labels(struct frame_set *set, const struct profile *profile,
			  const struct profile_sample *sample, bool with_event, frame_list *list)
{
	const char *event = profile_string(profile, profile->events.items[sample->event].name);

	if (with_event && *event) {
		if (!add_label(set, frame_set_keep(set, "%s", event), list))
			return false;
		last_frame(set, list)->is_syscall = is_syscall_event(event);
	}
	for (enum label label = 0; label < LABEL_KINDS; label++) {
		const struct label_kind *kind = &label_kinds[label];
		label_value value = sample->labels[label];

		if (kind->is_frame && value &&
		    !add_label(set, label_name(set, profile, kind, value), list))
			return false;
	}
	if (!sample_has_thread(sample))
		return true;
	if (!add_label(set, thread_name(set, profile, sample), list))
		return false;
	last_frame(set, list)->is_thread = true;
	return true;
}
