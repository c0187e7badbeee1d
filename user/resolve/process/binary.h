/*
 * An executable or shared library, asked about by offset in the file. It is read on demand,
 * and no more once it has been overwritten.
 */
#pragma once

#include "arch/arch.h"
#include "resolve/go/go_code.h"
#include "resolve/unwind/cfi.h"
#include "util/scope.h"

struct binary;
struct function_table;

/*
 * Takes `fd` and `root`, even when it gives NULL because this is no ELF file. `path` is its place
 * inside the folder `root`, where its debug file is looked for; -1 stands for our own root.
 */
struct binary *binary_new(int fd, int root, const char *path);
void binary_free(struct binary *binary);
DEFINE_AUTO(struct binary *, binary_free)

const char *binary_build_id(const struct binary *binary);
/* Whether nothing at all has been done to the file since it was opened. */
bool binary_is_untouched(const struct binary *binary);
/* New descriptors, or -1. */
int binary_open_file(struct binary *binary);
int binary_open_debug_file(struct binary *binary);

/* Reads the symbols now, rather than when they are first needed. */
void binary_load(struct binary *binary);
/* Frees all that can be read again. */
void binary_unload(struct binary *binary);

/* Fills an empty table, with every alias; it is not frozen. False means out of memory. */
bool binary_list_functions(const struct binary *binary, struct function_table *table);
/* Where in the file an address of its symbols is. */
bool binary_offset_of(const struct binary *binary, uint64_t address, uint64_t *file_offset);

/* The demangled name, valid until the next call, and the offset in that function; or NULL. */
const char *binary_function_at(struct binary *binary, uint64_t file_offset, uint64_t *offset);
/* For code without a symbol: its offset in the function that the unwind rules put it in. */
bool binary_unnamed_function_at(struct binary *binary, uint64_t file_offset, uint64_t *offset);
/* enum code_site_traits. Where the code cannot be read any more, it may follow a call. */
unsigned int binary_traits_at(struct binary *binary, uint64_t file_offset);
struct go_site binary_go_site(struct binary *binary, uint64_t file_offset);
bool binary_is_in_plt(struct binary *binary, uint64_t file_offset);
enum cfi_step binary_step(struct binary *binary, const struct arch *machine, uint64_t file_offset,
			  struct frame_state *frame, struct stack_copy *stack);
