/* -e usdt:PATH:[PROVIDER:]NAME. Each probe that a glob matches is an event, with its own fields. */
#include "events/event_fields.h"
#include "events/globs.h"
#include "events/suggestions.h"
#include "events/uprobe/probes.h"
#include "resolve/elf/usdt_notes.h"
#include "util/basics.h"

#define PREFIX "usdt:"
#define LONGEST_NAME 256

struct site {
	const struct probed_file *file;
	struct usdt_note note;
	uint64_t offset, semaphore_offset;
};

/* The probes that one spec matches. Its first event owns it. */
struct matches {
	probed_files files;
	VEC(Elf *) elves;
	VEC(struct site) sites; /* those of one probe are together */
	char *path, *provider, *name;
};

struct usdt_event {
	struct matches *matches;
	bool owns_matches;
	const struct site *first;
	struct user_functions sites; /* without files of its own */
};

extern const struct event_kind usdt_kind;

static void matches_free(struct matches *matches)
{
	VEC_FOR_EACH(elf, &matches->elves)
		elf_end(*elf);
	VEC_FREE(&matches->elves);
	VEC_FREE(&matches->sites);
	probed_files_clear(&matches->files);
	free(matches->path);
	free(matches->provider);
	free(matches->name);
	free(matches);
}

DEFINE_AUTO(struct matches *, matches_free)

/* Manuals write "query-start" for what the file calls "query__start". */
static char *with_underscores(const char *name)
{
	char *copy = calloc(2, strlen(name) + 1), *at = copy;
	bool in_brackets = false;

	for (; copy && *name; name++) {
		in_brackets = *name == '[' || (in_brackets && *name != ']');
		at = *name == '-' && !in_brackets ? stpcpy(at, "__") : mempcpy(at, name, 1);
	}
	return copy;
}

static bool parse_spec(struct matches *matches, const char *spec, const char *rest)
{
	const char *colon = strchr(rest, ':');
	const char *name = colon ? colon + 1 : rest;

	matches->path = strndup(spec, probed_path_length(spec, rest));
	matches->provider = colon ? strndup(rest, (size_t)(colon - rest)) : strdup("*");
	matches->name = with_underscores(*name ? name : "*");
	return matches->path && matches->provider && matches->name;
}

/* Offers the names of the probes that do not match. */
static bool search_file(struct matches *matches, const struct probed_file *file,
			struct nearest *nearest, size_t *all)
{
	AUTO_VEC usdt_notes notes = {0};
	Elf *elf = elf_file_from_fd(file->fd);

	if (!VEC_PUSH(&matches->elves, elf)) {
		elf_end(elf);
		return false;
	}
	if (!usdt_notes_read(elf, &notes))
		return false;
	*all += notes.count;
	VEC_FOR_EACH(note, &notes) {
		struct site site = {file, *note};
		char name[LONGEST_NAME];

		snprintf(name, sizeof(name), "%s:%s", note->provider, note->name);
		if (!glob_matches(matches->provider, note->provider) ||
		    !glob_matches(matches->name, note->name))
			nearest_offer(nearest, note->name, name);
		/* The linker can discard a probe's code, and keep its note. */
		else if (note->address &&
			 binary_offset_of(file->binary, note->address, &site.offset) &&
			 (!note->semaphore || binary_offset_of(file->binary, note->semaphore,
							       &site.semaphore_offset)) &&
			 !VEC_PUSH(&matches->sites, site))
			return false;
	}
	return true;
}

static int compare_probes(const struct site *a, const struct site *b)
{
	int order = strcmp(a->note.provider, b->note.provider);

	return order ? order : strcmp(a->note.name, b->note.name);
}

static int by_probe_and_place(const void *left, const void *right)
{
	const struct site *a = left, *b = right;
	int order = compare_probes(a, b);

	order = order ? order : COMPARE(a->file, b->file);
	return order ? order : COMPARE(a->offset, b->offset);
}

static bool fill_matches(struct matches *matches, const char *spec, bool needs_name,
			 const struct target_config *targets, struct error *err)
{
	const char *rest;
	size_t all = 0;

	if (!probed_files_find(&matches->files, spec, &rest, targets, err))
		return false;
	if (!parse_spec(matches, spec, rest))
		return error_no_memory(err);

	struct nearest nearest = {.wanted = matches->name};

	VEC_FOR_EACH(file, &matches->files)
		if (!search_file(matches, file, &nearest, &all))
			return error_no_memory(err);
	VEC_SORT(&matches->sites, by_probe_and_place);
	if (!all)
		return error_usage(err,
				   "%s has no USDT probes; they may be in one of its libraries, "
				   "or need a build with --enable-dtrace",
				   matches->path);
	if (needs_name && !*rest)
		return error_usage(err, "name a probe too (see 'kprobe-prof list " PREFIX "%s')",
				   matches->path);
	if (!matches->sites.count && *nearest.best)
		return error_usage(err, "no probe '%s' in %s; did you mean '%s'?", rest,
				   matches->path, nearest.best);
	return matches->sites.count ||
	       error_usage(err, "no probe '%s' in %s (see 'kprobe-prof list " PREFIX "%s')", rest,
			   matches->path, matches->path);
}

static struct matches *find_matches(const char *spec, bool needs_name,
				    const struct target_config *targets, struct error *err)
{
	AUTO(matches_free) struct matches *matches = allocate_zeroed(sizeof(*matches), err);

	return matches && fill_matches(matches, spec + strlen(PREFIX), needs_name, targets, err)
		       ? TAKE(matches)
		       : NULL;
}

/* The first site of the next probe. */
static const struct site *end_of_probe(const struct matches *matches, const struct site *first)
{
	const struct site *site = first;

	while (site < matches->sites.items + matches->sites.count && !compare_probes(site, first))
		site++;
	return site;
}

#define FOR_EACH_PROBE(first, matches) \
	for (const struct site *(first) = (matches)->sites.items; \
	     (first) < (matches)->sites.items + (matches)->sites.count; \
	     (first) = end_of_probe(matches, first))

/*
 * The record is a word for each argument, extended by its own site's sign. Sites can differ, as
 * where one passes a constant, so a field is as wide as the widest; 0 if one lacks it.
 */
static int argument_size(const struct matches *matches, const struct site *first, size_t index)
{
	int size = usdt_argument_size(&first->note, index);

	for (const struct site *site = first, *end = end_of_probe(matches, first); site < end;
	     site++) {
		int other = usdt_argument_size(&site->note, index);

		if (!other)
			return 0;
		if (other != size)
			size = -(int)sizeof(uint64_t);
	}
	return size;
}

static struct event_format *describe(const char *event, const struct matches *matches,
				     const struct site *first, struct error *err)
{
	AUTO(event_format_free) struct event_format *format = event_format_new(event, err);
	char name[32];
	int size;

	for (size_t i = 0;
	     format && i < USDT_MAX_ARGUMENTS && (size = argument_size(matches, first, i)); i++) {
		/* Pointers are described as unsigned words. */
		struct event_field field = {
			name, "number",
			field_in_word(i * sizeof(uint64_t), (size_t)abs(size), size < 0),
			size == sizeof(uint64_t) ? MEANS_USER_WORD : MEANS_NUMBER};

		snprintf(name, sizeof(name), "arg%zu", i);
		format->has_user_pointers = true;
		if (!event_format_add(format, field, err))
			return NULL;
	}
	return TAKE(format);
}

static char *full_name(const struct matches *matches, const struct site *site, struct error *err)
{
	char *name;

	if (asprintf(&name, PREFIX "%s:%s:%s", matches->path, site->note.provider,
		     site->note.name) >= 0)
		return name;
	error_no_memory(err);
	return NULL;
}

static bool add_probe(struct event_search *search, const char *name, struct matches *matches,
		      const struct site *first)
{
	AUTO(event_fields_free) struct event_fields *fields = NULL;

	if (search_has(search, name))
		return true;
	if (request_reads_fields(search->request) &&
	    !(fields = event_fields_compile(
		      search->request, describe(name, matches, first, search->err), search->err)))
		return false;

	struct event *event = search_add(search, &usdt_kind, name, sizeof(struct usdt_event));

	if (!event)
		return false;

	struct usdt_event *usdt = event->details;

	event->fields = TAKE(fields);
	*usdt = (struct usdt_event){matches, .first = first};
	for (const struct site *site = first, *end = end_of_probe(matches, first); site < end;
	     site++)
		if (!VEC_PUSH(&usdt->sites.functions,
			      (struct user_function){site->file, site->offset, site->note.name,
						     .semaphore_offset = site->semaphore_offset}))
			return error_no_memory(search->err);
	return true;
}

static bool add_probes(struct event_search *search, const char *spec, struct matches *matches)
{
	bool is_one = end_of_probe(matches, matches->sites.items) ==
		      matches->sites.items + matches->sites.count;
	struct glob_omissions omissions = {0};

	FOR_EACH_PROBE(first, matches)
	{
		AUTO_FREE char *name = full_name(matches, first, search->err);

		if (!name ||
		    !omissions_note(&omissions, search, first->note.name,
				    add_probe(search, is_one && !is_glob(spec) ? spec : name,
					      matches, first)))
			return false;
	}
	return omissions_report(&omissions, search, spec);
}

static bool find(struct event_search *search, const char *spec)
{
	struct matches *matches = find_matches(spec, true, search->request->targets, search->err);
	size_t first = search->events->count;

	if (!matches)
		return false;

	bool is_added = uprobes_are_available(search->err) && add_probes(search, spec, matches);

	if (search->events->count > first)
		((struct usdt_event *)search->events->items[first].details)->owns_matches = true;
	else
		matches_free(matches);
	return is_added;
}

static void free_details(void *details)
{
	struct usdt_event *usdt = details;

	if (usdt->owns_matches)
		matches_free(usdt->matches);
	user_functions_clear(&usdt->sites);
	free(usdt);
}

static bool list_probes(struct event_listing *listing, struct error *err)
{
	AUTO(matches_free) struct matches *matches = find_matches(listing->asked, false, NULL, err);

	if (!matches)
		return false;
	FOR_EACH_PROBE(first, matches)
	{
		AUTO_FREE char *name = full_name(matches, first, err);
		AUTO(event_format_free)
		struct event_format *format = name ? describe(name, matches, first, err) : NULL;

		if (!format)
			return false;
		text_make_printable(name);
		listing_start_line(listing, name);
		fputs("probe", listing->out);
		event_format_print(listing->out, format);
		fputc('\n', listing->out);
	}
	return true;
}

static bool prepare(struct attachments *attachments, const struct event *event, struct error *err)
{
	struct profile_bpf *bpf = attachments->bpf;
	const struct usdt_event *usdt = event->details;
	struct bpf_map *specs = bpf->maps.__bpf_usdt_specs;
	uint32_t *most = &bpf->rodata->most_usdt_arguments;

	(void)err;
	if (!event->fields) {
		uprobes_prepare(bpf->progs.on_usdt);
		return true;
	}
	bpf_program__set_autoload(bpf->progs.on_usdt_with_fields, true);
	bpf->rodata->usdt_may_sleep |= uprobes_let_sleep(bpf->progs.on_usdt_with_fields, event);
	bpf_map__set_max_entries(specs, bpf_map__max_entries(specs) + usdt->sites.functions.count);
	while (*most < USDT_MAX_ARGUMENTS && argument_size(usdt->matches, usdt->first, *most))
		++*most;
	return true;
}

static bool attach_with_fields(struct attachments *attachments, const struct event *event,
			       const struct site *site, struct error *err)
{
	LIBBPF_OPTS(bpf_usdt_opts, options, .usdt_cookie = event->index);
	char path[PROBED_PATH_SIZE];
	struct bpf_link *link = bpf_program__attach_usdt(
		attachments->bpf->progs.on_usdt_with_fields, site->file->only_pid,
		probed_file_path(site->file, path), site->note.provider, site->note.name, &options);

	if (link)
		return attachments_keep(attachments, link, event->name, err);
	if (errno == EINVAL || errno == ENOENT || errno == E2BIG || errno == ENOTSUP)
		return error_set(
			err,
			"libbpf cannot read the arguments of %s, such as '%s' (--verbose "
			"shows which); without --where, --weight and --split it can be counted",
			event->name, site->note.arguments);
	error_errno(err, "cannot attach to %s", event->name);
	return uprobes_explain(err);
}

/* libbpf refuses a probe with an argument that it cannot read, even if nobody needs that. */
static bool attach(struct attachments *attachments, const struct event *event, struct error *err)
{
	const struct usdt_event *usdt = event->details;

	if (!event->fields)
		return uprobes_attach(attachments,
				      &(struct uprobe_request){event, &usdt->sites,
							       attachments->bpf->progs.on_usdt,
							       .cookie = event->index},
				      err);
	for (const struct site *site = usdt->first;
	     site < usdt->first + usdt->sites.functions.count; site++)
		if ((site == usdt->first || site->file != site[-1].file) &&
		    !attach_with_fields(attachments, event, site, err))
			return false;
	return true;
}

static bool watch(struct attachments *attachments, const struct event *event, struct error *err)
{
	return uprobes_watch(attachments, event,
			     &((struct usdt_event *)event->details)->matches->files, err);
}

static const struct feature_check checks[] = {
	{"arguments of USDT probes", uprobes_try_single, NULL, true},
	{0},
};

const struct event_kind usdt_kind = {
	.syntax = PREFIX "PATH:[PROVIDER:]NAME",
	.listed_as = PREFIX "PATH:NAME",
	.help = "a program's own probes; list them with 'usdt:PATH'",
	.unit = "count",
	.traits = EVENT_HAS_FIELDS,
	.is_available = uprobes_are_available,
	.checks = checks,
	.find = find,
	.free_details = free_details,
	.list_claimed = list_probes,
	.prepare = prepare,
	.attach = attach,
	.watch = watch,
};
