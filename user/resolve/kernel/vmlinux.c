#include "resolve/kernel/vmlinux.h"

#include "resolve/elf/elf_file.h"
#include "resolve/kernel/code_segment.h"
#include "util/basics.h"

#define WHAT_IS_NEEDED "an uncompressed vmlinux, such as a kernel debug package has,"
/* Ten times the table of an allyesconfig kernel. */
#define SYMBOL_TABLE_MAX_BYTES GIB

struct extent {
	uint64_t start, end;
};

struct reader {
	const char *path;
	struct elf_input input;
	struct vmlinux *vmlinux;
	VEC(struct extent) functions; /* those that have a size */
};

/* By its section, not its type: labels in assembly have none, and some code is an OBJECT. */
static enum symbol_role role_of(Elf *elf, const GElf_Sym *symbol)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section;

	if (type == STT_SECTION || type == STT_FILE || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_ALLOC))
		return SYMBOL_IGNORED;
	if (!(section.sh_flags & SHF_EXECINSTR))
		return SYMBOL_DATA;
	return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? SYMBOL_WEAK : SYMBOL_FUNCTION;
}

static bool add_symbol(struct reader *reader, const GElf_Sym *symbol, const char *name)
{
	enum symbol_role role = symbol_role_of(name, role_of(reader->input.elf, symbol));
	uint64_t address = symbol->st_value;

	if (role == SYMBOL_IGNORED)
		return true;
	/* The lowest bit says that the function is Thumb code. */
	if (reader->input.header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		address &= ~UINT64_C(1);
	if (symbol_names_code(role) && symbol->st_size &&
	    !VEC_PUSH(&reader->functions,
		      (struct extent){address, address_after(address, symbol->st_size)}))
		return false;
	return symbol_list_add(&reader->vmlinux->symbols, address, role, name) &&
	       markers_note(&reader->vmlinux->markers, name, address);
}

static bool read_symbols(struct reader *reader, struct error *err)
{
	Elf *elf = reader->input.elf;
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *table = elf_section_of_type(elf, SHT_SYMTAB, &header);

	if (!table && (elf_nextscn(elf, NULL) || !reader->input.header.e_shoff))
		return error_set(err, "%s is stripped of its symbols; " WHAT_IS_NEEDED " is needed",
				 reader->path);
	if (table && header.sh_size > SYMBOL_TABLE_MAX_BYTES)
		return error_set(err, "%s has a symbol table larger than the limit of %zu MiB",
				 reader->path, SYMBOL_TABLE_MAX_BYTES / MIB);

	Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
	const char *name = data ? "" : NULL;

	for (int i = 0; name && gelf_getsym(data, i, &symbol); i++) {
		name = elf_strptr(elf, header.sh_link, symbol.st_name);
		if (name && name[0] && !add_symbol(reader, &symbol, name))
			return error_no_memory(err);
	}
	return name || error_set(err, "%s is truncated or damaged; copy it again", reader->path);
}

DEFINE_ORDER(by_start, struct extent, start)

/* Where functions overlap, as entry points into shared code do, only the last end counts. */
static bool add_function_ends(struct reader *reader, struct error *err)
{
	uint64_t end = 0;

	VEC_SORT(&reader->functions, by_start);
	for (size_t i = 0; i < reader->functions.count; i++) {
		end = MAX(end, reader->functions.items[i].end);
		if ((i + 1 == reader->functions.count ||
		     reader->functions.items[i + 1].start > end) &&
		    !symbol_list_add(&reader->vmlinux->symbols, end, SYMBOL_BOUNDARY, NULL))
			return error_no_memory(err);
	}
	return true;
}

/* Without build IDs to compare, the markers of text must all have moved by the same distance. */
static bool check_layout(const struct reader *reader, const struct markers *running,
			 struct error *err)
{
	const struct markers *own = &reader->vmlinux->markers;

	for (uint32_t id = 0; id < intern_count(&own->names); id++) {
		const char *name = intern_key(&own->names, id);
		uint64_t address;

		if (symbol_role_of(name, SYMBOL_FUNCTION) == SYMBOL_BOUNDARY &&
		    markers_find(running, name, &address) && address != own->addresses.items[id])
			return error_set(
				err,
				"%s is from another build: its %s is not where kallsyms has "
				"it; use the vmlinux of the kernel that ran",
				reader->path, name);
	}
	return true;
}

static bool slide(struct reader *reader, const struct vmlinux_match *match, struct error *err)
{
	struct vmlinux *vmlinux = reader->vmlinux;
	struct anchor anchor = match->anchor.name ? match->anchor : markers_anchor(match->markers);
	uint64_t linked;

	if (!anchor.name)
		return true;
	if (!markers_find(&vmlinux->markers, anchor.name, &linked))
		return error_set(err, "%s has no marker '%s' to be slid by; is it a kernel?",
				 reader->path, anchor.name);
	vmlinux->slide = anchor.address - linked;
	VEC_FOR_EACH(symbol, &vmlinux->symbols.symbols)
		symbol->address += vmlinux->slide;
	VEC_FOR_EACH(address, &vmlinux->markers.addresses)
		*address += vmlinux->slide;
	vmlinux->symbols.unsorted = true;
	return match->anchor.name || (match->build_id.hex[0] && vmlinux->build_id.hex[0]) ||
	       check_layout(reader, match->markers, err);
}

static bool read_matching(struct reader *reader, const struct vmlinux_match *match,
			  struct error *err)
{
	struct vmlinux *vmlinux = reader->vmlinux;

	vmlinux->build_id = build_id_of_elf(reader->input.elf);
	if (match->build_id.hex[0] && vmlinux->build_id.hex[0] &&
	    !equals(match->build_id.hex, vmlinux->build_id.hex))
		return error_set(
			err,
			"%s is from another build (its build ID is %s, the kernel's is %s); "
			"use the vmlinux of the kernel that ran",
			reader->path, vmlinux->build_id.hex, match->build_id.hex);
	if (!read_symbols(reader, err) || !add_function_ends(reader, err))
		return false;
	if (!markers_anchor(&vmlinux->markers).name)
		return error_set(err,
				 "%s has no _stext, so it is not a kernel; " WHAT_IS_NEEDED
				 " is needed",
				 reader->path);
	if (!slide(reader, match, err))
		return false;
	symbol_list_settle(&vmlinux->symbols);
	return true;
}

bool vmlinux_read(const char *path, const struct vmlinux_match *match, struct vmlinux *vmlinux,
		  struct error *err)
{
	struct reader reader = {.path = path, .vmlinux = vmlinux};

	if (!elf_input_open(&reader.input, path, WHAT_IS_NEEDED, err))
		return false;

	bool read = read_matching(&reader, match, err);

	VEC_FREE(&reader.functions);
	elf_input_close(&reader.input);
	return read;
}

void vmlinux_clear(struct vmlinux *vmlinux)
{
	symbol_list_clear(&vmlinux->symbols);
	markers_clear(&vmlinux->markers);
}

struct build_id vmlinux_build_id(const char *path)
{
	AUTO_CLEAR(elf_input_close) struct elf_input input;

	return elf_input_open(&input, path, WHAT_IS_NEEDED, IGNORE_ERROR)
		       ? build_id_of_elf(input.elf)
		       : (struct build_id){0};
}

static bool is_usable(const char *path, const struct build_id *wanted)
{
	AUTO_CLEAR(elf_input_close) struct elf_input input;
	GElf_Shdr header;

	return elf_input_open(&input, path, WHAT_IS_NEEDED, IGNORE_ERROR) &&
	       equals(build_id_of_elf(input.elf).hex, wanted->hex) &&
	       elf_section_of_type(input.elf, SHT_SYMTAB, &header);
}

bool vmlinux_find(const char *root, const struct kernel_identity *kernel, struct path *found)
{
	/* Before and after the release. */
	static const char *const places[][2] = {
		{"/usr/lib/debug/boot/vmlinux-", ""},
		{"/usr/lib/debug/lib/modules/", "/vmlinux"},
		{"/usr/lib/debug/usr/lib/modules/", "/vmlinux"},
		{"/usr/lib/debug/boot/vmlinux-", ".debug"},
		{"/lib/modules/", "/build/vmlinux"},
		{"/boot/vmlinux-", ""},
	};
	const char *id = kernel->build_id.hex;

	if (!id[0])
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(found->text, sizeof(found->text), "%s%s%s%s", root, places[i][0],
			 kernel->release, places[i][1]);
		if (is_usable(found->text, &kernel->build_id))
			return true;
	}
	snprintf(found->text, sizeof(found->text), "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root,
		 id, id + 2);
	return is_usable(found->text, &kernel->build_id);
}
