/* An ELF file with DWARF, open for lookups at the addresses that it was linked for. */
#pragma once

#include "resolve/dwarf/debuginfod.h"
#include "resolve/dwarf/source_frames.h"
#include "resolve/elf/debug_file.h"
#include "util/scope.h"

#include <libelf.h>

enum debug_file_kind {
	DEBUG_FILE_KERNEL,
	DEBUG_FILE_MODULE, /* relocatable, and maybe compressed with gzip, xz or zstd */
	DEBUG_FILE_USER, /* untrusted */
};

struct debug_wanted {
	enum debug_file_kind kind;
	const char *build_id; /* in hex, and nothing else; "" takes any file */
	struct debuginfod *servers; /* or NULL */
};

struct debug_info;

/* Takes `fd`, which may be -1. NULL unless the file is of the wanted build, and has DWARF. */
struct debug_info *debug_info_open(int fd, const struct debug_wanted *wanted);
/* From under /usr/lib/debug/.build-id, or else from the servers. */
struct debug_info *debug_info_open_by_build_id(const struct debug_wanted *wanted);
void debug_info_free(struct debug_info *info);
DEFINE_AUTO(struct debug_info *, debug_info_free)

/* The memory that it holds, roughly, apart from what the kernel can page out. */
size_t debug_info_bytes(const struct debug_info *info);

/* A debug file's program headers have lost their offsets, so they come from the real file. */
bool debug_info_take_layout(struct debug_info *info, Elf *binary);
bool debug_info_has_layout(const struct debug_info *info);
bool debug_info_address_of_offset(const struct debug_info *info, uint64_t file_offset,
				  uint64_t *address);

/* A module's sections have been given addresses in it. */
Elf *debug_info_elf(const struct debug_info *info);
uint64_t debug_info_text_address(const struct debug_info *info);
/* See symbol_starts_find(). */
bool debug_info_function_start(struct debug_info *info, const char *name, uint64_t expected,
			       uint64_t *start);

/* See dwarf_index_find(). */
bool debug_info_find(struct debug_info *info, uint64_t address, source_frames *frames);
