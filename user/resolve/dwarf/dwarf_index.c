/*
 * libdw's own lookups need .debug_aranges, which clang leaves out, and walk a whole unit for each
 * address. Here the units' ranges are indexed once, and a unit's functions when it is first hit.
 */
#include "resolve/dwarf/dwarf_index.h"

#include "resolve/dwarf/discarded_code.h"
#include "resolve/segment_map.h"
#include "util/basics.h"

#include <dwarf.h>

/* From an inlined call to the abstract function, and from there to its declaration. */
#define MAX_NAME_HOPS 8
/* More than the largest programs need; entries can share a list, so size is no bound. */
#define MAX_RANGES (4 * MIB)

struct unit {
	Dwarf_Die entry;
	bool is_indexed;
	struct segment_map functions; /* to the offsets of their entries */
};

struct dwarf_index {
	Dwarf *dwarf;
	struct code_extent code;
	VEC(struct unit) units;
	struct segment_map unit_ranges; /* to indexes into `units` */
	size_t range_count;
};

static bool add_ranges(struct dwarf_index *index, struct segment_map *map, Dwarf_Die *entry,
		       uintptr_t owner)
{
	struct claim claim = {.died = SEGMENT_FOREVER, .payload = (void *)owner};
	Dwarf_Addr base;
	ptrdiff_t next = 0;

	while (index->range_count < MAX_RANGES &&
	       (next = dwarf_ranges(entry, next, &base, &claim.start, &claim.end)) > 0) {
		index->range_count++;
		if (!is_discarded(index->code, claim.start) && claim.start < claim.end &&
		    !segment_map_add(map, &claim))
			return false;
	}
	return true;
}

static bool find_owner(const struct segment_map *map, uint64_t address, uintptr_t *owner)
{
	const struct claim *claim = segment_map_find(map, address, 0, 0).claim;

	if (claim)
		*owner = (uintptr_t)claim->payload;
	return claim;
}

static int next_attribute(Dwarf_Attribute *attribute, void *context)
{
	(void)attribute, (void)context;
	return DWARF_CB_OK;
}

/* Only a walk over all its attributes finds a string that runs off the end of the section. */
static bool is_whole(Dwarf_Die *entry)
{
	return dwarf_getattrs(entry, next_attribute, NULL, 0) == 1;
}

/* A skeleton unit is left out: libdw would open whatever path it names for the rest of it. */
static bool index_units(struct dwarf_index *index)
{
	Dwarf_CU *handle = NULL;
	struct unit unit = {0};
	uint8_t type;

	while (dwarf_get_units(index->dwarf, handle, &handle, NULL, &type, &unit.entry, NULL) == 0)
		if (type == DW_UT_compile && is_whole(&unit.entry) &&
		    (!add_ranges(index, &index->unit_ranges, &unit.entry, index->units.count) ||
		     !VEC_PUSH(&index->units, unit)))
			return false;
	return true;
}

struct dwarf_index *dwarf_index_new(Dwarf *dwarf)
{
	struct dwarf_index *index = calloc(1, sizeof(*index));

	if (!index)
		return NULL;
	index->dwarf = dwarf;
	index->code = code_extent_of(dwarf_getelf(dwarf));
	if (index_units(index))
		return index;
	dwarf_index_free(index);
	return NULL;
}

void dwarf_index_free(struct dwarf_index *index)
{
	if (!index)
		return;
	VEC_FOR_EACH(unit, &index->units)
		segment_map_clear(&unit->functions, NULL);
	VEC_FREE(&index->units);
	segment_map_clear(&index->unit_ranges, NULL);
	free(index);
}

static bool can_hold_functions(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
	       tag == DW_TAG_module || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

/*
 * `last` is the offset of the latest entry seen. Entries come in the file's order, unless sibling
 * links are damaged in a way that could have the same ones visited over and over.
 */
static bool index_functions(struct dwarf_index *index, struct unit *unit, Dwarf_Die *parent,
			    unsigned depth, Dwarf_Off *last)
{
	Dwarf_Die entry;

	if (depth > DWARF_MAX_NESTING || dwarf_child(parent, &entry) != 0)
		return true;
	do {
		int tag = dwarf_tag(&entry);

		if (dwarf_dieoffset(&entry) <= *last)
			break;
		*last = dwarf_dieoffset(&entry);
		if (tag == DW_TAG_subprogram && !add_ranges(index, &unit->functions, &entry, *last))
			return false;
		if (can_hold_functions(tag) &&
		    !index_functions(index, unit, &entry, depth + 1, last))
			return false;
	} while (dwarf_siblingof(&entry, &entry) == 0);
	return true;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

static bool number_of(Dwarf_Die *entry, unsigned name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(entry, name, &attribute), number) == 0;
}

static bool follow(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!dwarf_formref_die(dwarf_attr(entry, name, &attribute), &target))
		return false;
	*entry = target;
	return true;
}

/* A mangled name has the namespace and the class. C's linkage names are only assembler aliases. */
static const char *function_name(Dwarf_Die entry)
{
	const char *plain = NULL;

	for (int hops = 0; hops < MAX_NAME_HOPS && is_whole(&entry); hops++) {
		const char *linkage = text_of(&entry, DW_AT_linkage_name);

		if (!linkage)
			linkage = text_of(&entry, DW_AT_MIPS_linkage_name);
		if (linkage && (starts_with(linkage, "_Z") || starts_with(linkage, "_R")))
			return linkage;
		if (!plain)
			plain = text_of(&entry, DW_AT_name);
		if (!follow(&entry, DW_AT_abstract_origin) && !follow(&entry, DW_AT_specification))
			break;
	}
	return plain;
}

/* Moves `scope` to its child that holds the address, if it has one. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	if (dwarf_child(scope, &child) != 0)
		return false;
	do {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
		     tag == DW_TAG_try_block || tag == DW_TAG_catch_block) &&
		    dwarf_haspc(&child, address) == 1) {
			*scope = child;
			return true;
		}
	} while (dwarf_siblingof(&child, &child) == 0);
	return false;
}

static void set_place(struct source_frame *frame, struct unit *unit, const char *file,
		      uint64_t line)
{
	const char *directory = text_of(&unit->entry, DW_AT_comp_dir);

	frame->file = file;
	frame->line = line <= UINT32_MAX ? (uint32_t)line : 0;
	/* libdw has already joined the files that lie in the unit's own directory. */
	if (file && directory && *file != '/' &&
	    !(starts_with(file, directory) && file[strlen(directory)] == '/'))
		frame->directory = directory;
}

static void set_call_site(struct source_frame *caller, struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (number_of(call, DW_AT_call_file, &file) && number_of(call, DW_AT_call_line, &line) &&
	    dwarf_getsrcfiles(&unit->entry, &files, NULL) == 0)
		set_place(caller, unit, dwarf_filesrc(files, file, NULL, NULL), line);
}

static void set_instruction_site(struct source_frame *frame, struct unit *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->entry, address);
	int line;

	if (row && dwarf_lineno(row, &line) == 0)
		set_place(frame, unit, dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
}

static void reverse(source_frames *frames)
{
	for (size_t i = 0; i < frames->count / 2; i++) {
		struct source_frame outer = frames->items[i];

		frames->items[i] = frames->items[frames->count - 1 - i];
		frames->items[frames->count - 1 - i] = outer;
	}
}

/* `frames` has room for the deepest nesting. Assembly code has lines, but often no function. */
static void find_in_unit(struct dwarf_index *index, struct unit *unit, uint64_t address,
			 source_frames *frames)
{
	uintptr_t function = 0;
	struct source_frame *frame = frames->items;
	Dwarf_Die scope;

	*frame = (struct source_frame){0};
	if (find_owner(&unit->functions, address, &function) &&
	    dwarf_offdie(index->dwarf, function, &scope)) {
		frame->function = function_name(scope);
		for (unsigned depth = 1; enter_scope(&scope, address); depth++) {
			if (depth > DWARF_MAX_NESTING)
				return;
			if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
				continue;
			set_call_site(frame, unit, &scope);
			*++frame = (struct source_frame){.function = function_name(scope)};
		}
	}
	set_instruction_site(frame, unit, address);
	if (function || frame->file)
		frames->count = (size_t)(frame - frames->items) + 1;
	reverse(frames);
}

bool dwarf_index_find(struct dwarf_index *index, uint64_t address, source_frames *frames)
{
	uintptr_t number;

	frames->count = 0;
	if (!find_owner(&index->unit_ranges, address, &number))
		return true;

	struct unit *unit = &index->units.items[number];

	if (!unit->is_indexed) {
		if (!index_functions(index, unit, &unit->entry, 0, &(Dwarf_Off){0}))
			return false;
		unit->is_indexed = true;
	}
	if (!VEC_RESERVE(frames, DWARF_MAX_NESTING + 1))
		return false;
	find_in_unit(index, unit, address, frames);
	return true;
}
