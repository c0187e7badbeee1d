#include "resolve/kernel/kallsyms.h"

#include "resolve/kernel/code_segment.h"
#include "resolve/kernel/columns.h"
#include "util/files.h"

#include <inttypes.h>

#define LINE_FORM "ADDRESS TYPE NAME [MODULE]"
#define ONE_LISTING "; save /proc/kallsyms again, with > instead of >>"
/* More lines than the line reader ever holds ahead of the parser. */
#define READ_AHEAD_LINES 8192
/* No kernel has this many global functions without a static one. */
#define MANY_GLOBAL_FUNCTIONS 1000

struct kallsyms_line {
	struct written_address address;
	char type;
	const char *name;
	const char *owner; /* NULL in the core */
};

struct reader {
	const struct kallsyms_request *request;
	struct kallsyms *kallsyms;
	struct stray_lines strays;
	uint32_t owner; /* of the last line that had one */
	VEC(uint32_t) damaged_owners;
	struct written_address last_address;
	size_t global_functions, local_functions;
	/* Sums of the addresses outside the core, since the last _stext and before it. */
	uint64_t owned_sum, earlier_owned_sum;
	bool is_repeated, in_modules, any_address, cut_short;
};

static bool parse_line(char *text, struct kallsyms_line *line)
{
	if (!column_next_address(&text, &line->address))
		return false;
	line->type = column_next_letter(&text);
	line->name = column_next(&text);
	if (!line->type || !line->name[0])
		return false;
	if (!*text)
		return true;

	char *owner = column_next(&text);
	size_t length = strlen(owner);

	if (length <= strlen("[]") || owner[0] != '[' || owner[length - 1] != ']' || *text)
		return false;
	owner[length - 1] = '\0';
	line->owner = owner + 1;
	return true;
}

static enum symbol_role role_by_type(const struct kallsyms_line *line)
{
	char type = line->type;

	/* A module lists its imports while it loads, and for good if it died then. */
	if (type == 'u' && line->owner)
		return SYMBOL_IGNORED;
	switch (type) {
	case 'A':
	case 'a':
	case 'U':
		return SYMBOL_IGNORED;
	case 'W':
	case 'w':
		return SYMBOL_WEAK;
	default:
		/* Known data rather than known code, because Rust functions get odd letters. */
		return type != 't' && type != 'T' && strchr("BbCcDdGgRrSsVvn?", type)
			       ? SYMBOL_DATA
			       : SYMBOL_FUNCTION;
	}
}

static struct symbol_list *list_of_owner(struct reader *reader, const char *owner)
{
	struct kallsyms *kallsyms = reader->kallsyms;

	if (!reader->in_modules || !equals(owner, intern_key(&kallsyms->owners, reader->owner))) {
		reader->owner = intern_add(&kallsyms->owners, owner, strlen(owner));
		if (reader->owner == INTERN_NONE ||
		    (reader->owner == kallsyms->owned.count &&
		     !VEC_PUSH(&kallsyms->owned, (struct symbol_list){0})))
			return NULL;
	}
	reader->in_modules = true;
	return &kallsyms->owned.items[reader->owner];
}

static bool visit(const struct kallsyms_request *request, const struct kallsyms_line *line)
{
	if (request->on_variable && line->address.value && strchr("BbDd", line->type))
		return request->on_variable(request->context, line->address.value, line->name,
					    line->owner);
	if (request->is_global)
		*request->is_global = line->type == 'T';
	return !request->on_code ||
	       !symbol_names_code(symbol_role_of(line->name, role_by_type(line))) ||
	       request->on_code(request->context, line->address.value, line->name, line->owner);
}

static bool add_line(struct reader *reader, const struct kallsyms_line *line)
{
	struct kallsyms *kallsyms = reader->kallsyms;
	enum symbol_role role = role_by_type(line);

	reader->any_address |= line->address.value != 0;
	if (line->owner) {
		struct symbol_list *list = list_of_owner(reader, line->owner);

		/* Only the core can lie at 0. In a module it is a symbol without a place. */
		return list && (!line->address.value ||
				symbol_list_add(list, line->address.value,
						symbol_role_of(line->name, role), line->name));
	}
	reader->in_modules = false;
	kallsyms->core_lines++;
	reader->global_functions += line->type == 'T';
	reader->local_functions += line->type == 't';
	if (reader->request->skip_core || role == SYMBOL_IGNORED)
		return true;
	role = symbol_role_of(line->name, role);
	return symbol_list_add(&kallsyms->core, line->address.value, role, line->name) &&
	       (role < SYMBOL_STAND_IN ||
		markers_note(&kallsyms->markers, line->name, line->address.value));
}

static bool note_damaged_owner(struct reader *reader)
{
	return !reader->in_modules || VEC_PUSH(&reader->damaged_owners, reader->owner);
}

/* The line may have been the next function, which the one before must not swallow. */
static bool isolate_damage(struct reader *reader)
{
	struct symbol_list *core = &reader->kallsyms->core;

	if (reader->in_modules || !core->symbols.count)
		return note_damaged_owner(reader);
	return symbol_list_add(core, core->symbols.items[core->symbols.count - 1].address + 1,
			       SYMBOL_BOUNDARY, NULL);
}

/* Absolute symbols are no addresses, so they may have any size. */
static bool has_sound_address(struct reader *reader, const struct kallsyms_line *line)
{
	if (line->address.digits != reader->last_address.digits) {
		if (role_by_type(line) == SYMBOL_IGNORED)
			return true;
		if (address_is_misshapen(line->address, reader->last_address))
			return false;
	}
	reader->last_address = line->address;
	return true;
}

static bool is_once_per_kernel(const char *name)
{
	static const char *const names[] = {"_stext", "_text", "_etext", "_sinittext",
					    "_einittext"};

	for (size_t i = 0; name[0] == '_' && i < ARRAY_SIZE(names); i++)
		if (equals(name, names[i]))
			return true;
	return false;
}

/* Without KASLR, two boots differ only in their modules and generated code. */
static bool check_repeat(const struct reader *reader, struct error *err)
{
	return !reader->is_repeated || reader->owned_sum == reader->earlier_owned_sum ||
	       error_set(err, "%s has _stext twice, with different modules" ONE_LISTING,
			 reader->request->path);
}

/* In a file that was appended to, each kernel's functions would cut into the other's. */
static bool check_one_kernel(struct reader *reader, const struct kallsyms_line *line,
			     struct error *err)
{
	uint64_t earlier;

	if (line->owner)
		reader->owned_sum += line->address.value;
	if (line->owner || !is_once_per_kernel(line->name) ||
	    !markers_find(&reader->kallsyms->markers, line->name, &earlier))
		return true;
	if (earlier != line->address.value)
		return error_set(err,
				 "%s holds two kernels or boots: %s is at both %" PRIx64
				 " and %" PRIx64 ONE_LISTING,
				 reader->request->path, line->name, earlier, line->address.value);
	if (!equals(line->name, "_stext"))
		return true;
	if (!check_repeat(reader, err))
		return false;
	reader->is_repeated = true;
	reader->earlier_owned_sum = reader->owned_sum;
	reader->owned_sum = 0;
	return true;
}

static bool read_line(struct reader *reader, struct line *text, struct error *err)
{
	struct kallsyms_line line = {0};
	bool parsed = parse_line(text->text, &line);

	/* Without its newline, a module's line is whole only if it has its closing bracket. */
	if (text->unterminated &&
	    (parsed ? reader->in_modules && !line.owner : line.address.value != 0)) {
		reader->cut_short = true;
		parsed = false;
	}
	/* As the last line it would pass for a prompt, so it counts as a cut until another follows.
	 */
	if (parsed) {
		parsed = has_sound_address(reader, &line);
		reader->cut_short = !parsed;
	}
	if (!parsed) {
		stray_lines_bad(&reader->strays, text);
		return true;
	}

	if (!reader->request->is_live && !check_one_kernel(reader, &line, err))
		return false;

	bool follows_damage = stray_lines_good(&reader->strays);

	return ((!follows_damage || isolate_damage(reader)) && add_line(reader, &line) &&
		(!follows_damage || note_damaged_owner(reader)) && visit(reader->request, &line)) ||
	       error_no_memory(err);
}

static bool read_lines(struct reader *reader, struct error *err)
{
	const struct kallsyms_request *request = reader->request;
	AUTO(line_reader_close)
	struct line_reader *lines = line_reader_open(request->path, KERNEL_TEXT_LIMITS, err);
	bool must_announce = request->before_modules;
	struct line line = {0};

	if (!lines)
		return false;
	for (;;) {
		if (must_announce && line.number + READ_AHEAD_LINES >= request->core_lines) {
			if (!request->before_modules(request->context, err))
				return false;
			must_announce = false;
		}
		if (!line_reader_next(lines, &line))
			return line_reader_finish(lines, err);
		if (!read_line(reader, &line, err))
			return false;
	}
}

static bool refuse_hidden(const struct kallsyms_request *request, struct error *err)
{
	if (!request->is_live)
		return error_set(err, HIDDEN_ADDRESSES, request->path);

	long restriction = file_read_number("/proc/sys/kernel/kptr_restrict", 0);

	if (restriction >= 2)
		return error_set(err,
				 "kernel addresses are hidden (kernel.kptr_restrict = %ld); set it "
				 "to 1 to name kernel frames",
				 restriction);
	return error_set(err,
			 "kernel addresses are hidden from a process without CAP_SYSLOG "
			 "(kernel.kptr_restrict = %ld); run as root, or add that capability",
			 restriction);
}

static void handle_cut(const struct reader *reader)
{
	const struct kallsyms_request *request = reader->request;
	struct kallsyms *kallsyms = reader->kallsyms;
	uint64_t text_end;

	if (reader->in_modules) {
		const char *owner = intern_key(&kallsyms->owners, reader->owner);

		kallsyms_drop(kallsyms, owner);
		warnings_add(request->warnings,
			     "%s is truncated; '%s' and the modules after it stay unknown",
			     request->path, owner);
	} else if (markers_find(&kallsyms->markers, "_etext", &text_end)) {
		warnings_add(request->warnings,
			     "%s is truncated; code past its last line stays unknown",
			     request->path);
	}
}

/* What shows that lines were taken out, or NULL. */
static const char *sign_of_filtering(const struct reader *reader)
{
	const struct markers *markers = &reader->kallsyms->markers;
	uint64_t start;

	if (reader->request->is_live || reader->request->skip_core)
		return NULL;
	if (!markers_find(markers, "_stext", &start) && !markers_find(markers, "_text", &start))
		return "no _stext or _text";
	if (reader->global_functions >= MANY_GLOBAL_FUNCTIONS && !reader->local_functions)
		return "no static function (type t)";
	return NULL;
}

static bool finish(const struct reader *reader, struct error *err)
{
	const struct kallsyms_request *request = reader->request;
	struct kallsyms *kallsyms = reader->kallsyms;
	const char *sign = sign_of_filtering(reader);

	if (!stray_lines_report(&reader->strays, request->path, LINE_FORM, request->warnings, err))
		return false;
	if (!reader->strays.seen_good)
		return error_set(
			err, "%s is empty; copy /proc/kallsyms with cat, since its size reads as 0",
			request->path);
	if (!reader->any_address)
		return refuse_hidden(request, err);
	if (sign)
		warnings_add(request->warnings,
			     "%s has %s, so it looks filtered, and an address may get the name of "
			     "a function before its own; give the whole of /proc/kallsyms",
			     request->path, sign);
	if (reader->cut_short)
		handle_cut(reader);
	else if (reader->in_modules &&
		 !kallsyms_owner_is_generated(intern_key(&kallsyms->owners, reader->owner)))
		kallsyms->last_module = intern_key(&kallsyms->owners, reader->owner);
	VEC_FOR_EACH(owner, &reader->damaged_owners)
		kallsyms_drop(kallsyms, intern_key(&kallsyms->owners, *owner));
	symbol_list_settle(&kallsyms->core);
	VEC_FOR_EACH(list, &kallsyms->owned)
		symbol_list_settle(list);
	return true;
}

bool kallsyms_read(const struct kallsyms_request *request, struct kallsyms *kallsyms,
		   struct error *err)
{
	struct reader reader = {.request = request, .kallsyms = kallsyms};
	bool read = read_lines(&reader, err) && check_repeat(&reader, err) && finish(&reader, err);

	VEC_FREE(&reader.damaged_owners);
	return read;
}

void kallsyms_clear(struct kallsyms *kallsyms)
{
	symbol_list_clear(&kallsyms->core);
	markers_clear(&kallsyms->markers);
	intern_clear(&kallsyms->owners);
	VEC_FOR_EACH(list, &kallsyms->owned)
		symbol_list_clear(list);
	VEC_FREE(&kallsyms->owned);
	kallsyms->core_lines = 0;
	kallsyms->last_module = NULL;
}

void kallsyms_drop(struct kallsyms *kallsyms, const char *owner)
{
	uint32_t id = intern_find(&kallsyms->owners, owner, strlen(owner));

	if (id != INTERN_NONE)
		symbol_list_clear(&kallsyms->owned.items[id]);
}

const struct symbol_list *kallsyms_of(const struct kallsyms *kallsyms, const char *owner)
{
	uint32_t id = intern_find(&kallsyms->owners, owner, strlen(owner));

	return id == INTERN_NONE ? NULL : &kallsyms->owned.items[id];
}

bool kallsyms_owner_is_generated(const char *owner)
{
	return equals(owner, OWNER_BPF) || starts_with(owner, "__builtin__");
}
