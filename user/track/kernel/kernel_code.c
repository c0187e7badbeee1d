#include "track/kernel/kernel_code.h"

#include "arch/arch.h"
#include "resolve/elf/demangle.h"
#include "resolve/kernel/bpf_programs.h"
#include "track/kernel/kernel_watch.h"
#include "util/basics.h"

/* All that decides a frame's name. No padding, since it is compared as bytes. */
struct frame_key {
	uint64_t address;
	uint64_t segment_serial : 62; /* 0 where there is no segment */
	uint64_t is_ambiguous : 1;
	uint64_t is_return : 1;
};

/* What a frame says about the address that follows it in a stack. */
enum next_address {
	NEXT_IS_RETURN,
	NEXT_IS_EXACT, /* the instruction that this frame stopped */
	NEXT_MAY_BE_TARGET, /* a retpoline puts the function that it will enter there */
};

struct named_address {
	location_id location;
	enum next_address next;
};

struct kernel_code {
	struct kernel_watch *watch;
	const struct kernel_view *view;

	struct profile *profile;
	struct intern frame_keys;
	VEC(struct named_address) frames; /* by the number of their key */

	struct bpf_lines *bpf_lines;
	const struct warnings *warnings;
	uint32_t last_program_id;
	uint64_t records_when_copied;
};

const char *const return_trampoline_names[RETURN_TRAMPOLINES] = {
	"return_to_handler", "arch_rethook_trampoline", "__kretprobe_trampoline"};

DEFINE_AUTO(struct kernel_code *, kernel_code_close)

struct kernel_code *kernel_code_open(const struct code_watch_setup *setup, struct error *err)
{
	AUTO(kernel_code_close) struct kernel_code *code = allocate_zeroed(sizeof(*code), err);

	if (!code)
		return NULL;
	code->watch = kernel_watch_open(setup, err);
	if (!code->watch)
		return NULL;
	code->view = kernel_watch_view(code->watch);
	return TAKE(code);
}

void kernel_code_close(struct kernel_code *code)
{
	if (!code)
		return;
	kernel_watch_close(code->watch);
	intern_clear(&code->frame_keys);
	VEC_FREE(&code->frames);
	free(code);
}

bool kernel_code_add_cpu(struct kernel_code *code, int cpu, struct error *err)
{
	return kernel_watch_add_cpu(code->watch, cpu, err);
}

int kernel_code_fd(const struct kernel_code *code)
{
	return kernel_watch_fd(code->watch);
}

static void copy_lines_of_new_programs(struct kernel_code *code)
{
	code->records_when_copied = code->view->ksymbol_records;
	for (int fd; (fd = bpf_programs_open_next(&code->last_program_id)) >= 0; close(fd))
		if (!bpf_lines_add(code->bpf_lines, fd))
			warnings_add(code->warnings,
				     "out of memory; a BPF program will have no lines");
}

void kernel_code_keep_bpf_lines(struct kernel_code *code, struct bpf_lines *lines,
				const struct warnings *warnings)
{
	code->bpf_lines = lines;
	code->warnings = warnings;
	copy_lines_of_new_programs(code);
}

bool kernel_code_update(struct kernel_code *code, struct error *err)
{
	if (!kernel_watch_update(code->watch, err))
		return false;
	if (code->bpf_lines && code->records_when_copied != code->view->ksymbol_records)
		copy_lines_of_new_programs(code);
	return true;
}

void kernel_code_use_profile(struct kernel_code *code, struct profile *profile)
{
	struct anchor anchor = markers_anchor(&code->view->markers);

	code->profile = profile;
	intern_clear(&code->frame_keys);
	code->frames.count = 0;
	profile->origin.anchor_name = profile_add_string(profile, anchor.name);
	profile->origin.anchor_address = anchor.address;
}

void kernel_code_forget_before(struct kernel_code *code, uint64_t time_ns, const held_stacks *held)
{
	kernel_watch_forget_before(code->watch, time_ns, held);
}

static enum next_address next_after(const char *function)
{
	unsigned int roles = arch_function_roles(function);

	if (roles & ROLE_SAVES_PC)
		return NEXT_IS_EXACT;
	return roles & ROLE_THUNK ? NEXT_MAY_BE_TARGET : NEXT_IS_RETURN;
}

static enum code_kind kind_of(const struct code_segment *segment)
{
	if (segment->kind == SEGMENT_GENERATED)
		return equals(segment->owner, OWNER_BPF) ? CODE_BPF : CODE_CORE;
	return segment->kind == SEGMENT_CORE ? CODE_CORE : CODE_MODULE;
}

static mapping_id add_mapping(struct profile *profile, const struct code_segment *segment)
{
	struct profile_mapping mapping = {
		.start = segment->start.address,
		.end = segment->end.address,
		.name = profile_add_string(profile, segment->owner),
		.build_id = profile_add_string(profile, segment->build_id.hex),
	};

	return profile_add_mapping(profile, &mapping);
}

static bool is_return_trampoline(const struct kernel_code *code, uint64_t address)
{
	uint64_t start;
	const char *function = code_segment_find(code->view->core_text, address, &start);

	for (size_t i = 0; function && start == address && i < RETURN_TRAMPOLINES; i++)
		if (equals(function, return_trampoline_names[i]))
			return true;
	return false;
}

static struct named_address name_address(const struct kernel_code *code,
					 const struct frame_key *key,
					 const struct code_segment *segment)
{
	struct profile *profile = code->profile;

	if (key->is_return && is_return_trampoline(code, key->address))
		return (struct named_address){profile_add_marker(profile, PROFILE_UNKNOWN)};

	struct profile_location location = {
		.address = key->address,
		.mapping = segment ? add_mapping(profile, segment) : 0,
		.kind = segment ? kind_of(segment) : CODE_CORE,
		.flags = key->is_return ? LOCATION_RETURN : 0,
	};
	char buffer[DEMANGLED_SIZE];
	uint64_t start;
	const char *function =
		segment ? code_segment_find(segment, key->address - key->is_return, &start) : NULL;

	if (function) {
		location.offset = key->address - start;
		location.flags |= LOCATION_NAMED;
		location.function = profile_add_string(profile, demangle(function, buffer));
	} else {
		location.function = profile_add_string(
			profile, key->is_ambiguous ? PROFILE_AMBIGUOUS : PROFILE_UNKNOWN);
	}
	return (struct named_address){
		profile_add_location(profile, &location),
		function && segment->kind == SEGMENT_CORE ? next_after(function) : NEXT_IS_RETURN,
	};
}

static struct named_address name_frame(struct kernel_code *code, const struct raw_stack *stack,
				       uint64_t address, bool is_return)
{
	struct claim_match match = segment_map_find(&code->view->map, address - is_return,
						    stack->first_ns, stack->last_ns);
	const struct code_segment *segment = match.claim ? match.claim->payload : NULL;
	struct frame_key key = {address, segment ? segment->serial : 0, match.ambiguous, is_return};
	uint32_t id = VEC_RESERVE(&code->frames, code->frames.count + 1)
			      ? intern_add(&code->frame_keys, &key, sizeof(key))
			      : INTERN_NONE;

	if (id == INTERN_NONE)
		return name_address(code, &key, segment);
	if (id == code->frames.count)
		code->frames.items[code->frames.count++] = name_address(code, &key, segment);
	return code->frames.items[id];
}

static bool starts_function(const struct kernel_code *code, const struct raw_stack *stack,
			    uint64_t address)
{
	struct claim_match match =
		segment_map_find(&code->view->map, address, stack->first_ns, stack->last_ns);
	uint64_t start;

	return match.claim && code_segment_find(match.claim->payload, address, &start) &&
	       start == address;
}

void kernel_code_name(struct kernel_code *code, const struct raw_stack *stack,
		      location_id *locations)
{
	enum next_address next = stack->leaf_is_exact ? NEXT_IS_EXACT : NEXT_IS_RETURN;

	for (size_t i = 0; i < stack->depth; i++) {
		uint64_t address = stack->addresses[i];
		bool is_exact = next == NEXT_IS_EXACT || (next == NEXT_MAY_BE_TARGET &&
							  starts_function(code, stack, address));
		struct named_address named = name_frame(code, stack, address, !is_exact);

		locations[i] = named.location;
		next = named.next;
	}
}

/* An ORC unwinder finds a probed function's caller. One by frame pointers starts above it. */
bool kernel_code_sees_through(const struct kernel_code *code, uint64_t return_address)
{
	uint64_t table;

	return is_return_trampoline(code, return_address) &&
	       markers_find(&code->view->markers, "__start_orc_unwind", &table);
}

void kernel_code_core_text(const struct kernel_code *code, uint64_t *start, uint64_t *end)
{
	*start = code->view->core_text->start.address;
	*end = code->view->core_text->end.address;
}

uint64_t kernel_code_marker(const struct kernel_code *code, const char *name)
{
	uint64_t address;

	if (markers_find(&code->view->markers, name, &address))
		return address;
	return symbol_table_address_of(code->view->core_text->symbols, name);
}
