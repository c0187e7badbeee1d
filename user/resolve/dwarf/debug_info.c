/*
 * Left to itself, libdw opens the paths that a file names, and asks debuginfod servers for what it
 * lacks. It is given every file here, and never searches.
 */
#include "resolve/dwarf/debug_info.h"

#include "resolve/dwarf/discarded_code.h"
#include "resolve/dwarf/dwarf_index.h"
#include "resolve/dwarf/symbol_starts.h"
#include "resolve/dwarf/untrusted_dwarf.h"
#include "resolve/dwarf/zstd_file.h"
#include "resolve/elf/untrusted_file.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>

#define MAX_CODE_SEGMENTS 64

struct dwarf_file {
	int fd;
	Elf *elf;
	Dwarf *dwarf;
};

struct debug_info {
	struct dwarf_file main;
	struct dwarf_file common; /* what dwz moved out, to share it with other files */
	Dwfl *relocator; /* of a module; it owns all of `main` */
	size_t bytes;
	struct dwarf_index *index;
	VEC(GElf_Phdr) code_segments;
	struct symbol_starts symbols;
	bool has_read_symbols;
};

static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word checksum, char **found)
{
	(void)module, (void)data, (void)name, (void)base;
	(void)file, (void)link, (void)checksum, (void)found;
	return -1;
}

static bool is_of_build(Elf *elf, const char *build_id)
{
	return elf && (!*build_id || equals(build_id_of_elf(elf).hex, build_id));
}

static bool open_module(struct debug_info *info, const char *build_id)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_nothing,
		.section_address = dwfl_offline_section_address,
	};
	Dwarf_Addr bias;

	if (zstd_file_is_packed(info->main.fd)) {
		AUTO_CLOSE int packed = info->main.fd;

		info->main.fd = zstd_file_unpack(packed);
	}
	info->relocator = info->main.fd < 0 ? NULL : dwfl_begin(&callbacks);
	if (!info->relocator)
		return false;

	Dwfl_Module *module = dwfl_report_offline(info->relocator, "", "", info->main.fd);

	if (!module)
		return false;
	info->main.fd = -1;
	dwfl_report_end(info->relocator, NULL, NULL);
	info->main.elf = dwfl_module_getelf(module, &bias);
	if (is_of_build(info->main.elf, build_id))
		info->main.dwarf = dwfl_module_getdwarf(module, &bias);
	return info->main.dwarf;
}

/* Mapping a file is for those that nobody will cut short, which would be fatal. */
static bool open_trusted(struct dwarf_file *file, const char *build_id)
{
	elf_version(EV_CURRENT);
	file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	if (is_of_build(file->elf, build_id))
		file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	return file->dwarf;
}

/* A user's file is read and not mapped, so this changes only the copy that libdw parses. */
static void drop_discarded_lines(Elf *elf)
{
	Elf_Scn *section = elf_file_section(elf, ".debug_line");
	const Elf_Data *lines =
		elf_getdata(section ? section : elf_file_section(elf, ".zdebug_line"), NULL);

	if (lines && lines->d_buf)
		discarded_lines_move(lines->d_buf, lines->d_size,
				     elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB,
				     code_extent_of(elf));
}

static bool open_main(struct debug_info *info, const struct debug_wanted *wanted)
{
	if (wanted->kind == DEBUG_FILE_MODULE)
		return open_module(info, wanted->build_id);
	if (wanted->kind == DEBUG_FILE_KERNEL)
		return open_trusted(&info->main, wanted->build_id);
	info->main.elf = elf_file_from_fd(info->main.fd);
	if (is_of_build(info->main.elf, wanted->build_id))
		info->main.dwarf = untrusted_dwarf_begin(info->main.elf, &info->bytes);
	if (info->main.dwarf)
		drop_discarded_lines(info->main.elf);
	return info->main.dwarf;
}

static int open_installed(const char *build_id)
{
	char path[PATH_MAX];

	if (strlen(build_id) <= 2)
		return -1;
	snprintf(path, sizeof(path), DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id,
		 build_id + 2);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static int open_in_debug_folder(const char *path)
{
	AUTO_CLOSE int folder = open(DEBUG_FOLDER, O_PATH | O_CLOEXEC);

	return starts_with(path, DEBUG_FOLDER "/")
		       ? untrusted_open(folder, path + strlen(DEBUG_FOLDER), true)
		       : -1;
}

/* Without its common file, a file is refused: libdw would go looking for that itself. */
static bool open_common(struct debug_info *info, struct debuginfod *servers)
{
	const char *path;
	const void *id_bytes;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(info->main.dwarf, &path, &id_bytes);

	if (id_size <= 0)
		return id_size == 0;

	struct build_id id = build_id_of_bytes(id_bytes, (size_t)id_size);

	info->common.fd = open_in_debug_folder(path);
	if (info->common.fd < 0)
		info->common.fd = open_installed(id.hex);
	if (info->common.fd < 0)
		info->common.fd = debuginfod_fetch(servers, id.hex);
	if (info->common.fd < 0 || !*id.hex || !open_trusted(&info->common, id.hex))
		return false;
	dwarf_setalt(info->main.dwarf, info->common.dwarf);
	return true;
}

struct debug_info *debug_info_open(int fd, const struct debug_wanted *wanted)
{
	AUTO_CLOSE int owned = fd;
	AUTO(debug_info_free) struct debug_info *info = fd < 0 ? NULL : calloc(1, sizeof(*info));

	if (!info)
		return NULL;
	info->main.fd = take_fd(&owned);
	info->common.fd = -1;
	if (open_main(info, wanted) && open_common(info, wanted->servers))
		info->index = dwarf_index_new(info->main.dwarf);
	return info->index ? TAKE(info) : NULL;
}

struct debug_info *debug_info_open_by_build_id(const struct debug_wanted *wanted)
{
	struct debug_info *info = debug_info_open(open_installed(wanted->build_id), wanted);

	return info ? info
		    : debug_info_open(debuginfod_fetch(wanted->servers, wanted->build_id), wanted);
}

static void close_file(const struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	close_at_exit(&file->fd);
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_index_free(info->index);
	symbol_starts_clear(&info->symbols);
	VEC_FREE(&info->code_segments);
	close_file(info->relocator ? &(struct dwarf_file){info->main.fd} : &info->main);
	dwfl_end(info->relocator);
	close_file(&info->common);
	free(info);
}

size_t debug_info_bytes(const struct debug_info *info)
{
	return info->bytes;
}

bool debug_info_take_layout(struct debug_info *info, Elf *binary)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    info->code_segments.count < MAX_CODE_SEGMENTS &&
		    !VEC_PUSH(&info->code_segments, segment))
			return false;
	return true;
}

bool debug_info_has_layout(const struct debug_info *info)
{
	return info->code_segments.count;
}

bool debug_info_address_of_offset(const struct debug_info *info, uint64_t file_offset,
				  uint64_t *address)
{
	VEC_FOR_EACH(segment, &info->code_segments) {
		if (file_offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (file_offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

Elf *debug_info_elf(const struct debug_info *info)
{
	return info->main.elf;
}

uint64_t debug_info_text_address(const struct debug_info *info)
{
	GElf_Shdr text;

	return gelf_getshdr(elf_file_section(info->main.elf, ".text"), &text) ? text.sh_addr : 0;
}

bool debug_info_function_start(struct debug_info *info, const char *name, uint64_t expected,
			       uint64_t *start)
{
	/* Half a table could make a shared name seem to be one function's. */
	if (!info->has_read_symbols && !symbol_starts_read(&info->symbols, info->main.elf))
		symbol_starts_clear(&info->symbols);
	info->has_read_symbols = true;
	return symbol_starts_find(&info->symbols, name, expected, start);
}

bool debug_info_find(struct debug_info *info, uint64_t address, source_frames *frames)
{
	return dwarf_index_find(info->index, address, frames);
}
