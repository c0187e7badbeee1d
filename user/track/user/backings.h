/* What mappings are of: files, each opened once however many processes map it, and JIT code. */
#pragma once

#include "resolve/process/binary.h"
#include "track/user/find_file.h"
#include "track/user/jit_symbols.h"
#include "util/error.h"

#include <sys/queue.h>

struct code_source {
	dev_t device;
	uint64_t inode;
	char *path;
	uint64_t serial; /* from 1; unlike its address, never used again */
	char *label; /* "[libfoo.so]", for code without a symbol */
	struct binary *binary; /* NULL if the file could not be had, or is not ELF */
	struct jit_symbols *jit; /* NULL unless it is generated code */
	bool is_generated;
	bool was_used; /* whoever reads `binary` sets this, which keeps its tables in memory */

	bool is_shared;
	size_t references;
	uint64_t last_used_ns;
	LIST_ENTRY(code_source) link;
};

struct code_sources;

struct code_sources *code_sources_new(const struct warnings *warnings);
void code_sources_free(struct code_sources *sources);

/* Anonymous memory, as JIT compilers use it. */
bool mapping_is_generated(const struct reported_mapping *mapping);

/* Both give a new reference; NULL means out of memory. */
struct code_source *code_sources_file(struct code_sources *sources,
				      const struct reported_mapping *mapping,
				      const struct mapper *mapper);
struct code_source *code_sources_generated(struct code_sources *sources,
					   const struct mapper *mapper);

struct code_source *code_source_hold(struct code_source *source);
void code_source_release(struct code_source *source);

/* Closes what nothing refers to, and unloads what has not been used for a while. */
void code_sources_sweep(struct code_sources *sources);
