#include "events/uprobe/functions.h"

#include "arch/arch.h"
#include "events/globs.h"
#include "events/suggestions.h"
#include "resolve/elf/demangle.h"
#include "resolve/elf/function_table.h"

#define NAMES_IN_WARNINGS 3

struct search {
	struct user_functions *found;
	const char *glob;
	struct nearest nearest;
	struct name_list indirect, halves;
	bool has_symbols;
};

/* Where the suffix of a compiler's copy starts, or the name's end. Go's names have dots too. */
static size_t length_in_source(const char *name)
{
	static const char *const suffixes[] = {".cold",	 ".part.",     ".isra.",     ".constprop.",
					       ".llvm.", ".lto_priv.", ".localalias"};

	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
			if (starts_with(dot, suffixes[i]))
				return (size_t)(dot - name);
	return strlen(name);
}

/* The form of the symbol that the glob matches, in `buffer` if need be; or NULL. */
static const char *match(struct search *search, const char *symbol, size_t source_length,
			 char buffer[DEMANGLED_SIZE])
{
	char in_source[FUNCTION_MAX_NAME_LENGTH + 1];

	snprintf(in_source, sizeof(in_source), "%.*s", (int)source_length, symbol);

	const char *readable = demangle(in_source, buffer);

	/* The names of Go's methods and of operators have characters that are special in a glob. */
	if (equals(search->glob, readable) || glob_matches(search->glob, readable))
		return readable == buffer ? buffer : symbol;
	if (equals(search->glob, symbol) ||
	    (starts_with(search->glob, "_") && glob_matches(search->glob, in_source)))
		return symbol;
	if (!search->found->functions.count && !is_glob(search->glob))
		nearest_offer(&search->nearest, readable, readable);
	return NULL;
}

static bool consider(struct search *search, const struct probed_file *file,
		     const struct function_table *table, const struct function *function)
{
	struct user_functions *found = search->found;
	const char *symbol = function_name(table, function);
	size_t source_length = file->is_go ? strlen(symbol) : length_in_source(symbol);
	const char *suffix = symbol + source_length;
	char buffer[DEMANGLED_SIZE];
	uint64_t offset;

	/* Cold code is jumped to, not called. */
	if (strstr(suffix, ".cold") || !binary_offset_of(file->binary, function->start, &offset))
		return true;

	const char *name = match(search, symbol, source_length, buffer);

	if (!name)
		return true;
	if (function_is_indirect(table, function)) {
		name_list_add(&search->indirect, name);
		return true;
	}
	/* The first half of a split function calls the second, which would count it twice. */
	if (strstr(suffix, ".part.") && !equals(search->glob, symbol)) {
		name_list_add(&search->halves, symbol);
		return true;
	}

	if (arch_native()->has_two_entries &&
	    binary_traits_at(file->binary, offset) & SITE_GLOBAL_ENTRY)
		offset += GLOBAL_ENTRY_SIZE;

	uint32_t id = intern_add(&found->names, name, strlen(name));
	bool is_clone = strstr(suffix, ".isra.") || strstr(suffix, ".constprop.") ||
			strstr(suffix, ".part.");

	return id != INTERN_NONE &&
	       VEC_PUSH(&found->functions,
			(struct user_function){file, offset, intern_key(&found->names, id),
					       is_clone});
}

static bool search_file(struct search *search, const struct probed_file *file)
{
	AUTO_CLEAR(function_table_clear) struct function_table table = {0};

	if (!binary_list_functions(file->binary, &table))
		return false;
	search->has_symbols |= table.functions.count > 0;
	VEC_FOR_EACH(function, &table.functions)
		if (!consider(search, file, &table, function))
			return false;
	return true;
}

/* Of a function's aliases, the one with the fewest underscores comes first. */
static int by_place(const void *left, const void *right)
{
	const struct user_function *a = left, *b = right;
	int order = a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->offset, b->offset);

	order = order ? order : COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	return order ? order : strcmp(a->name, b->name);
}

static void drop_aliases(struct user_functions *found)
{
	struct user_function *kept = found->functions.items;

	VEC_SORT(&found->functions, by_place);
	VEC_FOR_EACH(function, &found->functions)
		if (function->file != kept->file || function->offset != kept->offset)
			*++kept = *function;
	found->functions.count = (size_t)(kept - found->functions.items) + 1;
}

static bool reject(struct search *search, const char *spec, struct error *err)
{
	int length = (int)search->found->path_length;

	if (search->indirect.count)
		return error_usage(err,
				   "'%s' in %.*s only chooses among versions for different CPUs; "
				   "probe those, which its debug symbols name: '*%s_*'",
				   search->glob, length, spec, search->glob);
	if (search->halves.count)
		return error_usage(err,
				   "the compiler inlined the start of '%s' in %.*s; the rest can "
				   "be probed as %s",
				   search->glob, length, spec, name_list_finish(&search->halves));
	if (!search->has_symbols)
		return error_usage(err,
				   "%.*s has been stripped of its symbols; install its debug file",
				   length, spec);
	if (*search->nearest.best)
		return error_usage(err, "no function '%s' in %.*s; did you mean '%s'?",
				   search->glob, length, spec, search->nearest.best);
	return error_usage(
		err,
		"no function '%s' in %.*s; it may be inlined, in a library, or named only "
		"in a debug file (see 'kprobe-prof list uprobe:%.*s')",
		search->glob, length, spec, length, spec);
}

bool user_functions_find(struct user_functions *found, const char *spec, const char *default_glob,
			 const struct target_config *targets, const struct warnings *warnings,
			 struct error *err)
{
	struct search search = {found, .indirect.limit = NAMES_IN_WARNINGS,
				.halves.limit = NAMES_IN_WARNINGS};

	if (!probed_files_find(&found->files, spec, &search.glob, targets, err))
		return false;
	found->path_length = probed_path_length(spec, search.glob);
	if (!*search.glob && !(search.glob = default_glob))
		return error_usage(err,
				   "name a function too, as in %.*s:NAME (see 'kprobe-prof list "
				   "uprobe:%.*s')",
				   (int)found->path_length, spec, (int)found->path_length, spec);
	search.nearest.wanted = search.glob;
	VEC_FOR_EACH(file, &found->files)
		if (!search_file(&search, file))
			return error_no_memory(err);
	if (!found->functions.count)
		return reject(&search, spec, err);
	drop_aliases(found);
	if (search.indirect.count)
		warnings_add(
			warnings,
			"%s leaves out functions that only choose among versions for different "
			"CPUs: %s",
			spec, name_list_finish(&search.indirect));
	if (search.halves.count)
		warnings_add(warnings,
			     "%s misses the calls whose start the compiler inlined; to see those, "
			     "probe %s",
			     spec, name_list_finish(&search.halves));
	return true;
}

void user_functions_clear(struct user_functions *found)
{
	probed_files_clear(&found->files);
	VEC_FREE(&found->functions);
	intern_clear(&found->names);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct user_function *)a)->name,
		      ((const struct user_function *)b)->name);
}

void user_functions_print(struct user_functions *found, const char *event, FILE *out)
{
	int length = (int)(strcspn(event, ":") + 1 + found->path_length);
	const char *previous = "";

	VEC_SORT(&found->functions, by_name);
	VEC_FOR_EACH(function, &found->functions) {
		char name[DEMANGLED_SIZE];

		snprintf(name, sizeof(name), "%s", function->name);
		text_make_printable(name);
		if (!equals(function->name, previous))
			fprintf(out, "%.*s:%s\n", length, event, name);
		previous = function->name;
	}
}
