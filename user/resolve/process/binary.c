#include "resolve/process/binary.h"

#include "resolve/elf/debug_file.h"
#include "resolve/elf/demangle.h"
#include "resolve/elf/function_table.h"
#include "resolve/elf/plt.h"
#include "resolve/elf/sizeless.h"
#include "resolve/unwind/cfi_image.h"
#include "util/intern.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_CODE_SEGMENTS 64
#define MAX_CACHED_SITES (256 * KIB)

struct code_segment {
	uint64_t file_offset, size, address;
};

struct binary {
	int fd, root;
	char *path;
	struct stat status;
	struct build_id build_id;
	unsigned int machine;
	VEC(struct code_segment) segments;
	bool was_overwritten, functions_were_read, cfi_was_read, debug_cfi_was_read;

	struct function_table functions;
	struct go_code go;
	struct plt plt;
	struct intern readable_names;
	const char **readable_name_of_function;
	struct intern sites;
	VEC(uint8_t) traits_of_site;
	struct cfi *debug_cfi; /* from .debug_frame */
	struct cfi *cfi;
	cfi_index bounds;
	bool bounds_were_read;
};

/* Reads all segments, since a process can make any of them executable. */
static bool read_segments(struct binary *binary, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; binary->segments.count < MAX_CODE_SEGMENTS && gelf_getphdr(elf, i, &header);
	     i++) {
		struct code_segment segment = {header.p_offset, header.p_filesz, header.p_vaddr};

		if (header.p_type == PT_LOAD && !VEC_PUSH(&binary->segments, segment))
			return false;
	}
	return true;
}

struct binary *binary_new(int fd, int root, const char *path)
{
	AUTO(binary_free) struct binary *binary = calloc(1, sizeof(*binary));

	if (!binary) {
		close_at_exit(&fd);
		close_at_exit(&root);
		return NULL;
	}
	binary->fd = fd;
	binary->root = root;
	binary->path = strdup(path);

	AUTO(elf_end) Elf *elf = fstat(fd, &binary->status) ? NULL : elf_file_from_fd(fd);
	GElf_Ehdr header;

	if (!binary->path || !gelf_getehdr(elf, &header) || !read_segments(binary, elf))
		return NULL;
	binary->machine = header.e_machine;
	binary->build_id = build_id_of_elf(elf);
	return TAKE(binary);
}

static void forget_sites(struct binary *binary)
{
	intern_clear(&binary->sites);
	VEC_FREE(&binary->traits_of_site);
}

void binary_unload(struct binary *binary)
{
	function_table_clear(&binary->functions);
	intern_clear(&binary->readable_names);
	free(TAKE(binary->readable_name_of_function));
	VEC_FREE(&binary->bounds);
	binary->bounds_were_read = false;
	forget_sites(binary);
	cfi_free(TAKE(binary->cfi));
	cfi_free(TAKE(binary->debug_cfi));
	go_code_clear(&binary->go);
	binary->functions_were_read = binary->cfi_was_read = binary->debug_cfi_was_read = false;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	binary_unload(binary);
	close_at_exit(&binary->fd);
	close_at_exit(&binary->root);
	VEC_FREE(&binary->segments);
	free(binary->path);
	free(binary);
}

const char *binary_build_id(const struct binary *binary)
{
	return binary->build_id.hex;
}

bool binary_is_untouched(const struct binary *binary)
{
	struct stat now;

	return fstat(binary->fd, &now) == 0 && now.st_size == binary->status.st_size &&
	       timespec_ns(now.st_mtim) == timespec_ns(binary->status.st_mtim) &&
	       timespec_ns(now.st_ctim) == timespec_ns(binary->status.st_ctim);
}

/*
 * Deleting or renaming a file changes its ctime but not its mtime. So can `cp -p`, which the build
 * ID reveals. The build ID alone is not enough, since it does not cover the symbols.
 */
static bool has_same_contents(const struct binary *binary)
{
	struct stat now;

	if (fstat(binary->fd, &now) || now.st_size != binary->status.st_size ||
	    timespec_ns(now.st_mtim) != timespec_ns(binary->status.st_mtim))
		return false;
	if (timespec_ns(now.st_ctim) == timespec_ns(binary->status.st_ctim))
		return true;

	AUTO(elf_end) Elf *elf = elf_file_from_fd(binary->fd);

	return elf && equals(build_id_of_elf(elf).hex, binary->build_id.hex);
}

/* False for good once the file has been written to; from then on nothing more is read from it. */
static bool is_intact(struct binary *binary)
{
	binary->was_overwritten = binary->was_overwritten || !has_same_contents(binary);
	return !binary->was_overwritten;
}

int binary_open_file(struct binary *binary)
{
	return is_intact(binary) ? fcntl(binary->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

/* A container's binaries often have their debug files installed on the host alone. */
static int open_debug_file(const struct binary *binary, Elf *elf)
{
	int fd = binary->root < 0 ? -1 : debug_file_open(elf, binary->root, binary->path);

	if (fd >= 0)
		return fd;

	AUTO_CLOSE int our_root = open("/", O_PATH | O_CLOEXEC);

	/* A path from another root means nothing in ours, which leaves the build ID. */
	return debug_file_open(elf, our_root, binary->root < 0 ? binary->path : "");
}

int binary_open_debug_file(struct binary *binary)
{
	AUTO(elf_end) Elf *elf = elf_file_from_fd(binary->fd);

	return elf && is_intact(binary) ? open_debug_file(binary, elf) : -1;
}

static bool add_stripped_functions(const struct binary *binary, Elf *elf,
				   struct function_table *table)
{
	size_t size = 0;
	AUTO_CLOSE int fd = open_debug_file(binary, elf);
	AUTO_FREE char *embedded = fd < 0 ? mini_debug_info_read(elf, &size) : NULL;
	AUTO(elf_end)
	Elf *debug = fd < 0 ? elf_file_from_memory(embedded, size) : elf_file_from_fd(fd);

	return !debug || function_table_add(table, debug, SHT_SYMTAB);
}

static bool add_symbols(const struct binary *binary, Elf *elf, struct function_table *table)
{
	return elf && function_table_add(table, elf, SHT_SYMTAB) &&
	       (table->functions.count || add_stripped_functions(binary, elf, table)) &&
	       function_table_add(table, elf, SHT_DYNSYM);
}

bool binary_list_functions(const struct binary *binary, struct function_table *table)
{
	AUTO(elf_end) Elf *elf = elf_file_from_fd(binary->fd);
	AUTO_CLEAR(go_code_clear) struct go_code go = {0};

	return add_symbols(binary, elf, table) &&
	       (table->has_local_symbols || go_code_read(&go, elf, table));
}

/* What has no symbol of its own: stripped Go code, PLT stubs, and code after a mere label. */
static bool add_other_functions(struct binary *binary, Elf *elf, struct function_table *table)
{
	AUTO_CLEAR(function_table_clear) struct function_table more = {0};
	AUTO_VEC cfi_index unwind_entries = {0};

	if (table->sizeless.count)
		cfi_image_index(binary->fd, binary->machine, &unwind_entries);
	return go_code_read(&binary->go, elf, &more) && plt_read(&binary->plt, elf, table, &more) &&
	       function_table_fill(table, &more) && sizeless_extend(table, &unwind_entries);
}

static bool read_functions(struct binary *binary)
{
	struct function_table *table = &binary->functions;
	AUTO(elf_end) Elf *elf = elf_file_from_fd(binary->fd);

	if (!add_symbols(binary, elf, table))
		return false;
	function_table_freeze(table);
	if (!add_other_functions(binary, elf, table))
		return false;
	binary->readable_name_of_function = calloc(table->functions.count + 1, sizeof(char *));
	return binary->readable_name_of_function;
}

void binary_load(struct binary *binary)
{
	if (binary->functions_were_read)
		return;
	binary->functions_were_read = true;
	if (binary->was_overwritten || !read_functions(binary) || !is_intact(binary)) {
		function_table_clear(&binary->functions);
		go_code_clear(&binary->go);
	}
}

static bool address_of(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
	VEC_FOR_EACH(segment, &binary->segments) {
		if (file_offset - segment->file_offset < segment->size) {
			*address = segment->address + (file_offset - segment->file_offset);
			return true;
		}
	}
	return false;
}

bool binary_offset_of(const struct binary *binary, uint64_t address, uint64_t *file_offset)
{
	VEC_FOR_EACH(segment, &binary->segments) {
		if (address - segment->address < segment->size) {
			*file_offset = segment->file_offset + (address - segment->address);
			return true;
		}
	}
	return false;
}

static const char *readable_name(struct binary *binary, const char *symbol)
{
	char buffer[DEMANGLED_SIZE];
	const char *name = demangle(symbol, buffer);
	uint32_t id = name == symbol ? INTERN_NONE
				     : intern_add(&binary->readable_names, name, strlen(name));

	return id == INTERN_NONE ? symbol : intern_key(&binary->readable_names, id);
}

const char *binary_function_at(struct binary *binary, uint64_t file_offset, uint64_t *offset)
{
	const struct function_table *table = &binary->functions;
	uint64_t address;

	if (!address_of(binary, file_offset, &address))
		return NULL;
	binary_load(binary);

	const struct function *function = function_table_find(table, address);

	if (!function)
		return NULL;

	const char **name = &binary->readable_name_of_function[function - table->functions.items];

	if (!*name)
		*name = readable_name(binary, function_name(table, function));
	*offset = address - function->start;
	return *name;
}

bool binary_unnamed_function_at(struct binary *binary, uint64_t file_offset, uint64_t *offset)
{
	uint64_t address;

	if (!address_of(binary, file_offset, &address))
		return false;
	if (!binary->bounds_were_read) {
		binary->bounds_were_read = true;
		cfi_image_index(binary->fd, binary->machine, &binary->bounds);
		if (!is_intact(binary))
			VEC_FREE(&binary->bounds);
	}

	size_t before = VEC_COUNT_BEFORE(row, &binary->bounds, row->function <= address);
	const struct cfi_index_row *row = before ? &binary->bounds.items[before - 1] : NULL;

	if (!row || address - row->function >= row->length)
		return false;
	*offset = address - row->function;
	return true;
}

static uint8_t read_traits(struct binary *binary, uint64_t file_offset)
{
	uint8_t code[2 * INSTRUCTION_WINDOW] = {0};

	if (file_offset < INSTRUCTION_WINDOW)
		return 0;

	ssize_t got =
		pread(binary->fd, code, sizeof(code), (off_t)(file_offset - INSTRUCTION_WINDOW));

	if (!is_intact(binary))
		return SITE_AFTER_CALL;
	if (got < INSTRUCTION_WINDOW)
		return 0;
	return (uint8_t)instruction_traits(binary->machine, code, code + INSTRUCTION_WINDOW);
}

unsigned int binary_traits_at(struct binary *binary, uint64_t file_offset)
{
	uint32_t id = intern_find(&binary->sites, &file_offset, sizeof(file_offset));

	if (id != INTERN_NONE)
		return binary->traits_of_site.items[id];

	uint8_t traits = read_traits(binary, file_offset);

	if (binary->traits_of_site.count == MAX_CACHED_SITES ||
	    !VEC_PUSH(&binary->traits_of_site, traits) ||
	    intern_add(&binary->sites, &file_offset, sizeof(file_offset)) == INTERN_NONE)
		forget_sites(binary);
	return traits;
}

struct go_site binary_go_site(struct binary *binary, uint64_t file_offset)
{
	uint64_t address;

	binary_load(binary);
	return binary->go.functions.count && address_of(binary, file_offset, &address)
		       ? go_code_site(&binary->go, address)
		       : (struct go_site){GO_NOT_GO, -1};
}

bool binary_is_in_plt(struct binary *binary, uint64_t file_offset)
{
	uint64_t address;

	binary_load(binary);
	return address_of(binary, file_offset, &address) && plt_covers(&binary->plt, address);
}

/* Stripping moves .debug_frame to the debug file. */
static struct cfi *debug_cfi_of(struct binary *binary, const struct arch *machine)
{
	if (binary->debug_cfi_was_read)
		return binary->debug_cfi;
	binary->debug_cfi_was_read = true;
	binary->debug_cfi = cfi_from_debug_frame(binary->fd, machine);

	AUTO_CLOSE int fd = binary->debug_cfi ? -1 : binary_open_debug_file(binary);

	if (fd >= 0)
		binary->debug_cfi = cfi_from_debug_frame(fd, machine);
	if (!is_intact(binary))
		cfi_free(TAKE(binary->debug_cfi));
	return binary->debug_cfi;
}

enum cfi_step binary_step(struct binary *binary, const struct arch *machine, uint64_t file_offset,
			  struct frame_state *frame, struct stack_copy *stack)
{
	uint64_t address;

	if (!binary->cfi_was_read) {
		binary->cfi_was_read = true;
		binary->cfi = cfi_new(binary->fd, machine);
		if (!is_intact(binary))
			cfi_free(TAKE(binary->cfi));
	}
	if (!address_of(binary, file_offset, &address))
		return CFI_NO_RULES;

	enum cfi_step step =
		binary->cfi ? cfi_step(binary->cfi, address, frame, stack) : CFI_NO_RULES;

	if (step == CFI_NO_RULES && debug_cfi_of(binary, machine))
		step = cfi_step(binary->debug_cfi, address, frame, stack);
	return step;
}
