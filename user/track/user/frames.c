#include "track/user/frames.h"

#include "track/user/call_sites.h"
#include "util/basics.h"

/* Without frame pointers, a walk finds the leaf and at best one stray caller. */
#define MIN_CREDIBLE_DEPTH 3

struct frame {
	uint64_t address;
	bool is_return;
	struct user_mapping mapping;
};

void frame_namer_use_profile(struct frame_namer *namer, struct profile *profile)
{
	VEC_FOR_EACH(backing, &namer->backing_of_mapping)
		backing_release(*backing);
	VEC_FREE(&namer->backing_of_mapping);
	late_names_clear(&namer->late);
	memset(namer->recent, 0, sizeof(namer->recent));
	namer->profile = profile;
}

static void keep_backing(struct frame_namer *namer, mapping_id id, struct backing *backing)
{
	while (namer->backing_of_mapping.count <= id)
		if (!VEC_PUSH(&namer->backing_of_mapping, NULL))
			return;
	if (!namer->backing_of_mapping.items[id])
		namer->backing_of_mapping.items[id] = backing_hold(backing);
}

static mapping_id add_mapping(struct frame_namer *namer, const struct user_mapping *mapping)
{
	struct profile *profile = namer->profile;
	const struct binary *binary = mapping->backing->binary;
	struct profile_mapping added = {
		.start = mapping->start,
		.end = mapping->end,
		.file_offset = mapping->file_offset,
		.name = profile_add_string(profile, mapping->backing->path),
		.build_id = binary ? profile_add_string(profile, binary_build_id(binary)) : 0,
	};
	mapping_id id = profile_add_mapping(profile, &added);

	if (namer->keeps_backings && binary)
		keep_backing(namer, id, mapping->backing);
	return id;
}

static const char *function_of(const struct frame *frame, struct time_span span, uint64_t *offset,
			       struct generated_name *generated)
{
	struct backing *backing = frame->mapping.backing;
	uint64_t code = frame->address - frame->is_return;

	if (backing->binary)
		return binary_function_at(backing->binary,
					  mapping_file_offset(&frame->mapping, code), offset);
	if (backing->is_generated)
		*generated = generated_names_find(backing, code, span, frame->mapping.is_inherited);
	*offset = generated->match.offset;
	return generated->match.name;
}

static location_id add_location(struct frame_namer *namer, const struct frame *frame,
				struct time_span span)
{
	const struct backing *backing = frame->mapping.backing;
	uint64_t offset = 0;
	struct generated_name generated = {0};
	const char *function = function_of(frame, span, &offset, &generated);
	const char *label = generated.match.is_replaced ? PROFILE_AMBIGUOUS : backing->label;
	struct profile_location location = {
		.address = frame->address,
		.offset = function ? offset + frame->is_return : 0,
		.mapping = add_mapping(namer, &frame->mapping),
		.function = profile_add_string(namer->profile, function ? function : label),
		.kind = backing->is_generated ? CODE_JIT : CODE_USER,
		.flags = (frame->is_return ? LOCATION_RETURN : 0) | (function ? LOCATION_NAMED : 0),
	};
	uint64_t code = mapping_file_offset(&frame->mapping, frame->address - frame->is_return);

	if (!function && backing->binary &&
	    binary_unnamed_function_at(backing->binary, code, &offset)) {
		location.offset = offset + frame->is_return;
		location.flags |= LOCATION_BOUNDED;
	}

	location_id id = profile_add_location(namer->profile, &location);

	if (backing->is_generated &&
	    !late_names_note(&namer->late, id, &frame->mapping, span, generated.may_change))
		namer->profile->out_of_memory = true;
	return id;
}

static location_id find_location(struct frame_namer *namer, const struct frame *frame,
				 struct time_span span)
{
	struct backing *backing = frame->mapping.backing;
	struct recent_location *recent = &namer->recent[frame->address % RECENT_LOCATIONS];
	uint64_t file_offset = mapping_file_offset(&frame->mapping, frame->address);

	backing_use(backing);
	if (backing->is_generated || recent->address != frame->address ||
	    recent->file_offset != file_offset || recent->backing_serial != backing->serial ||
	    recent->is_return != frame->is_return)
		*recent = (struct recent_location){frame->address, file_offset, backing->serial,
						   add_location(namer, frame, span),
						   frame->is_return};
	return recent->id;
}

/* Without the address, of which a process that we cannot see into could have any number. */
static location_id add_unknown(struct frame_namer *namer, bool ambiguous)
{
	const char *name = ambiguous ? PROFILE_AMBIGUOUS : PROFILE_UNKNOWN;
	struct profile_location location = {.function = profile_add_string(namer->profile, name),
					    .kind = CODE_USER};

	return profile_add_location(namer->profile, &location);
}

/*
 * Until an exec is done, the thread's registers point behind the old program's system call, while
 * the mappings are already the new program's. Moves `span` back to the old program for such a
 * stack; false if it could be of either.
 */
static bool settle_span(const struct address_space *space, uint64_t leaf, struct time_span *span)
{
	for (size_t i = space->exec_times.count; i--;) {
		uint64_t exec_ns = space->exec_times.items[i];
		struct time_span before = {MIN(span->first_ns, exec_ns - 1), exec_ns - 1};
		struct time_span after = {MAX(span->first_ns, exec_ns), span->last_ns};
		struct user_mapping old, new;

		if (exec_ns > span->last_ns)
			continue;
		if (exec_ns + EXEC_MAX_NS < span->first_ns)
			break;
		if (address_space_find(space, leaf, before, &old) != MAPPING_FOUND ||
		    !(site_traits_in(&old, leaf) & SITE_AFTER_SYSCALL))
			break;

		enum mapping_state state = address_space_find(space, leaf, after, &new);

		if (state != MAPPING_ABSENT)
			return state == MAPPING_FOUND && mappings_agree(&old, &new);
		*span = before;
		break;
	}
	return true;
}

static bool is_outermost(const char *function)
{
	static const char *const names[] = {"main",  "_start", "start_thread", "thread_start",
					    "clone", "clone3", "runtime.main", "runtime.mcall"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (equals(function, names[i]))
			return true;
	return false;
}

static bool seems_cut_short(const struct profile *profile, const location_id *locations,
			    size_t depth)
{
	if (depth >= MIN_CREDIBLE_DEPTH)
		return false;
	for (size_t i = 0; i < depth; i++) {
		const struct profile_location *location = profile_location(profile, locations[i]);

		/* DWARF has no rules for generated code. */
		if (!location->mapping || location->kind == CODE_JIT ||
		    is_outermost(profile_string(profile, location->function)))
			return false;
	}
	return true;
}

size_t frame_namer_name(struct frame_namer *namer, const struct address_space *space,
			const struct raw_stack *stack, location_id *locations, bool *cut_short)
{
	struct time_span span = {stack->first_ns, stack->last_ns};
	struct callee callee = {0};
	size_t depth = 0;

	*cut_short = false;
	if (!stack->depth)
		return 0;
	if (!space || !settle_span(space, stack->addresses[0], &span)) {
		locations[0] = add_unknown(namer, space);
		return 1;
	}
	for (; depth < stack->depth; depth++) {
		struct frame frame = {stack->addresses[depth], depth || !stack->leaf_is_exact};
		enum mapping_state state = address_space_find(
			space, frame.address - frame.is_return, span, &frame.mapping);
		bool is_found = state == MAPPING_FOUND, is_replaced = state == MAPPING_REPLACED;

		if (depth && !is_replaced &&
		    (!is_found ||
		     !accept_caller(&callee, &frame.mapping, frame.address, &frame.is_return)))
			break;
		if (!depth && is_found)
			callee.role = go_site_in(&frame.mapping, frame.address).role;
		locations[depth] = is_found ? find_location(namer, &frame, span)
					    : add_unknown(namer, is_replaced);
	}
	*cut_short = seems_cut_short(namer->profile, locations, depth);
	return depth;
}
