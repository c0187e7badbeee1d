/* One bounded range of kernel code: whose it is, how its bounds are known, and its functions. */
#pragma once

#include "resolve/build_id.h"
#include "resolve/kernel/symbol_table.h"
#include "resolve/segment_map.h"
#include "util/error.h"

#define OWNER_KERNEL "kernel"
#define OWNER_BPF "bpf"
#define OWNER_NONE "-"

/* No architecture has smaller pages, so code that has begun in one owns the rest of it. */
#define SMALLEST_PAGE UINT64_C(4096)

enum segment_kind {
	SEGMENT_MEMORY, /* a range of kcore */
	SEGMENT_CORE,
	SEGMENT_MODULE_EXTENT, /* base and size, which may cover others' code */
	SEGMENT_MODULE,
	SEGMENT_MODULE_INIT,
	SEGMENT_GENERATED, /* a BPF function, a trampoline or a page of probes */
};

struct bound {
	uint64_t address;
	const char *source; /* a string constant, such as "kallsyms:_etext" */
};

struct code_segment {
	enum segment_kind kind;
	struct bound start, end;
	uint64_t certain_end; /* past this, `end` is an estimate */
	uint64_t loaded_ns; /* CLOCK_BOOTTIME, for a BPF program that was asked; or 0 */
	uint64_t serial; /* tells apart all the segments that a map ever held */
	struct symbol_table *symbols; /* or NULL */
	struct build_id build_id; /* a BPF program's is its tag */
	char owner[];
};

typedef VEC(struct code_segment *) code_segments;

/* Appends a segment, which the list owns. `symbols` has been settled (sorted), or is NULL. */
struct code_segment *code_segments_add(code_segments *segments, enum segment_kind kind,
				       const char *owner, struct bound start, struct bound end,
				       const struct symbol_list *symbols, struct error *err);
/* The same for generated code, which is one function. An empty name leaves it unnamed. */
struct code_segment *code_segments_add_function(code_segments *segments, const char *owner,
						const char *name, struct bound start,
						struct bound end, struct error *err);
/* Cuts each estimated end short where another segment starts. */
void code_segments_clip_estimates(code_segments *segments);
void code_segments_clear(code_segments *segments);

/* Moves a segment out of its list and into the map, leaving NULL. */
bool code_segment_claim(struct code_segment **segment, uint64_t born, struct segment_map *map,
			struct error *err);
claim_release_fn code_segment_free;

/* The function that holds `address`, and where that starts; or NULL. */
static inline const char *code_segment_find(const struct code_segment *segment, uint64_t address,
					    uint64_t *start)
{
	return segment->symbols ? symbol_table_find(segment->symbols, address, start) : NULL;
}

/* Stops at the top of the address space. */
static inline uint64_t address_after(uint64_t address, uint64_t size)
{
	return address + size < address ? UINT64_MAX : address + size;
}

static inline uint64_t end_of_page(uint64_t address)
{
	return address_after(address | (SMALLEST_PAGE - 1), 1);
}

/* Lets a source ask the running kernel for the size of the function at an address; 0 if unknown. */
struct function_sizer {
	uint64_t (*size_at)(void *context, uint64_t address);
	void *context;
};
