#include "resolve/kernel/modules.h"

#include "resolve/kernel/code_segment.h"
#include "resolve/kernel/columns.h"
#include "util/files.h"

#include <dirent.h>

#define LINE_FORM "NAME SIZE USES USERS STATE ADDRESS"

DEFINE_AUTO(DIR *, closedir)

static bool parse_state(const char *field, enum module_state *state)
{
	static const char *const names[] = {"Live", "Loading", "Unloading"};

	for (*state = MODULE_LIVE; *state <= MODULE_UNLOADING; ++*state)
		if (equals(field, names[*state]))
			return true;
	return false;
}

/* The use count may be "-", and taint flags may follow the address. */
static bool parse_line(char *text, struct listed_module *module)
{
	const char *name = column_next(&text);

	if (strlen(name) >= sizeof(module->name) ||
	    !column_to_decimal(column_next(&text), &module->size))
		return false;
	memcpy(module->name, name, strlen(name) + 1);
	column_next(&text);
	column_next(&text);
	return parse_state(column_next(&text), &module->state) &&
	       column_to_address(column_next(&text), &module->base);
}

static int by_name(const void *left, const void *right)
{
	return strcmp(left, ((const struct listed_module *)right)->name);
}

bool modules_read(const char *path, const struct warnings *warnings, module_listing *listing,
		  struct error *err)
{
	AUTO(line_reader_close)
	struct line_reader *lines = line_reader_open(path, KERNEL_TEXT_LIMITS, err);
	struct stray_lines strays = {0};
	struct line line;

	listing->count = 0;
	if (!lines)
		return false;
	while (line_reader_next(lines, &line)) {
		struct listed_module module = {0};

		if (!parse_line(line.text, &module)) {
			stray_lines_bad(&strays, &line);
			if (line.unterminated && module.name[0])
				warnings_add(warnings, "%s is truncated at '%s'", path,
					     module.name);
			continue;
		}
		stray_lines_good(&strays);
		if (!VEC_PUSH(listing, module))
			return error_no_memory(err);
	}
	VEC_SORT(listing, by_name);
	return line_reader_finish(lines, err) &&
	       stray_lines_report(&strays, path, LINE_FORM, warnings, err);
}

const struct listed_module *modules_find(const module_listing *listing, const char *name)
{
	if (!listing->count)
		return NULL;
	return bsearch(name, listing->items, listing->count, sizeof(*listing->items), by_name);
}

bool modules_equal(const module_listing *a, const module_listing *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++) {
		const struct listed_module *x = &a->items[i], *y = &b->items[i];

		if (!equals(x->name, y->name) || x->base != y->base || x->size != y->size ||
		    x->state != y->state)
			return false;
	}
	return a->count == b->count;
}

struct path module_path(const char *root, const char *name, const char *folder, const char *file)
{
	struct path path;

	if (name[0] == '.' || strchr(name, '/') ||
	    snprintf(path.text, sizeof(path.text), "%s/sys/module/%s/%s/%s", root, name, folder,
		     file) >= (int)sizeof(path.text))
		path.text[0] = '\0';
	return path;
}

struct build_id module_build_id(const char *root, const char *name)
{
	return build_id_of_notes_file(module_path(root, name, "notes", MODULE_BUILD_ID_NOTE).text);
}

uint64_t module_section(const char *root, const char *name, const char *section)
{
	struct path path = module_path(root, name, "sections", section);
	AUTO(line_reader_close)
	struct line_reader *lines = line_reader_open(path.text, KERNEL_TEXT_LIMITS, IGNORE_ERROR);
	struct line line;
	uint64_t address;

	if (!lines || !line_reader_next(lines, &line) || !column_to_address(line.text, &address))
		return 0;
	return address;
}

/* Architectures invent names for code (.stubs, .plt, .fixup), so it is data that is recognised. */
static bool starts_data(const char *section, uint64_t address)
{
	static const char *const prefixes[] = {".note",
					       ".rodata",
					       ".data",
					       ".bss",
					       "__ksymtab",
					       "__param",
					       ".gnu.linkonce.this_module"};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(section, prefixes[i]))
			return true;
	return address % SMALLEST_PAGE == 0;
}

uint64_t module_first_data(const char *root, const char *name, uint64_t low, uint64_t high)
{
	AUTO(closedir) DIR *sections = opendir(module_path(root, name, "sections", "").text);
	uint64_t lowest = high;

	for (const struct dirent *entry; sections && (entry = readdir(sections));) {
		uint64_t address = module_section(root, name, entry->d_name);

		if (address >= low && address < lowest && starts_data(entry->d_name, address))
			lowest = address;
	}
	return lowest < high ? lowest : 0;
}

struct module_stubs module_stubs_read(const char *root, const char *name, bool is_loading)
{
	static const char *const sections[MODULE_STUB_SECTIONS] = {".plt",
								   ".stubs",
								   ".ftrace_trampoline",
								   ".text.ftrace_trampoline",
								   ".init.plt",
								   ".init.text.ftrace_trampoline"};
	struct module_stubs stubs = {0};

	for (size_t i = 0; i < MODULE_STUB_SECTIONS; i++)
		if (is_loading || !starts_with(sections[i], ".init"))
			stubs.starts[i] = module_section(root, name, sections[i]);
	return stubs;
}

uint64_t module_stubs_after(const struct module_stubs *stubs, uint64_t address)
{
	uint64_t lowest = UINT64_MAX;

	for (size_t i = 0; i < MODULE_STUB_SECTIONS; i++)
		if (stubs->starts[i] > address)
			lowest = MIN(lowest, stubs->starts[i]);
	return lowest;
}
