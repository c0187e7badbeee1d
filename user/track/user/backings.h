/* What mappings are of: files, each opened once however many processes map it, and JIT code. */
#pragma once

#include "resolve/process/binary.h"
#include "track/user/dump_file.h"
#include "track/user/find_file.h"
#include "track/user/jit_symbols.h"
#include "util/error.h"

#include <sys/queue.h>

/* The generated code that a process was forked with. */
struct heritage {
	struct backing *parent; /* or NULL */
	uint64_t forked_ns;
	struct jit_fork map;
	unsigned int ancestors;
};

struct backing {
	dev_t device;
	uint64_t inode;
	char *path;
	uint64_t serial; /* from 1; unlike its address, never used again */
	char *label; /* "[libfoo.so]", for code without a symbol */
	struct binary *binary; /* NULL if the file could not be had, or is not ELF */
	struct jit_symbols *jit; /* NULL unless it is generated code */
	struct dump_file *dump; /* likewise, and only if there is one */
	struct heritage heritage;
	bool is_generated, has_heirs;

	struct backings *owner;
	struct unopened_file *unopened; /* for want of a descriptor; or NULL */
	bool is_shared, was_used;
	size_t references;
	uint64_t last_used_ns;
	LIST_ENTRY(backing) link;
};

struct backings;

struct backings *backings_new(const struct warnings *warnings);
void backings_free(struct backings *backings);

/* Anonymous memory, as JIT compilers use it. */
bool mapping_is_generated(const struct reported_mapping *mapping);

/* Both give a new reference; NULL means out of memory. */
struct backing *backings_file(struct backings *backings, const struct reported_mapping *mapping,
			      const struct mapper *mapper);
struct backing *backings_generated(struct backings *backings, const struct mapper *mapper,
				   const struct jit_origin *origin);

/* Gives generated code the jitdump that its process has mapped. */
void backing_add_dump(struct backing *generated, const struct reported_mapping *mapping,
		      const struct mapper *mapper);

/* Both take NULL. */
struct backing *backing_hold(struct backing *backing);
void backing_release(struct backing *backing);

/* For whoever reads `binary`, which this gives. It opens the file, and keeps its tables loaded. */
struct binary *backing_use(struct backing *backing);

/* Closes what nothing refers to, and unloads what has not been used for a while. */
void backings_sweep(struct backings *backings);
