#include "resolve/process/stack_walk.h"

#include "shared/go_stack.h"
#include "util/basics.h"

#define WORD sizeof(uint64_t)
/* The usual limit of a stack. A frame pointer further away than that is some other number. */
#define MAX_FRAME_SIZE (8 * MIB)

static uint64_t word_at(const void *words, size_t index)
{
	uint64_t word;

	memcpy(&word, (const char *)words + index * WORD, WORD);
	return word;
}

static struct frame_state frame_from_registers(const struct arch *machine, const void *registers,
					       const uint8_t *word_of_register)
{
	struct frame_state frame = {.pc = word_at(registers, machine->word_of_pc)};

	for (int number = 0; number < machine->register_count; number++)
		frame_state_set(&frame, number, word_at(registers, word_of_register[number]));
	return frame;
}

/*
 * The stack pointer's slot keeps a lower bound even while its value is not known, so that the walk
 * can only go up.
 */
static enum cfi_step follow_frame_pointer(const struct arch *machine, struct frame_state *frame,
					  struct stack_copy *stack)
{
	uint64_t record, saved, return_address;

	if (!frame_state_get(frame, (uint64_t)machine->frame_pointer, &record) || record % WORD ||
	    record - frame->registers[machine->stack_pointer] > MAX_FRAME_SIZE ||
	    !stack_copy_read(stack, record, &saved) ||
	    !stack_copy_read(stack, record + WORD, &return_address))
		return CFI_STUCK;
	*frame = (struct frame_state){.pc = return_address & arch_address_mask(machine)};
	frame_state_set(frame, machine->frame_pointer, saved);
	frame_state_set(frame, machine->stack_pointer, record + 2 * WORD);
	if (!machine->frame_record_ends_frame)
		frame_state_forget(frame, machine->stack_pointer);
	return CFI_CALLER;
}

static enum cfi_step leave_signal_frame(const struct arch *machine, unsigned int traits,
					struct frame_state *frame, struct stack_copy *stack)
{
	uint64_t registers, last_word;

	if (!frame_state_get(frame, (uint64_t)machine->stack_pointer, &registers))
		return follow_frame_pointer(machine, frame, stack);
	registers += traits & SITE_OLD_SIGNAL_RETURN ? machine->old_signal_registers
						     : machine->signal_registers;
	if (registers < stack->address || registers > UINT64_MAX - WORD * ARCH_HIGHEST_WORD ||
	    !stack_copy_read(stack, registers + WORD * ARCH_HIGHEST_WORD, &last_word))
		return CFI_STUCK;
	*frame =
		frame_from_registers(machine, stack->bytes + (registers - stack->address),
				     machine->signal_word_of_register ?: machine->word_of_register);
	return CFI_INTERRUPTED;
}

/*
 * An interrupted function without CFI, as in arm64's vDSO, may not have made a frame record. A link
 * register that points into another file, and is not in the current record, then has its caller.
 */
static bool follow_link_register(const struct unwind_input *input, const struct binary *callee,
				 struct frame_state *frame, struct stack_copy *stack)
{
	const struct arch *machine = input->machine;
	struct frame_state by_record = *frame;
	struct binary *caller;
	uint64_t link, file_offset;

	if (!frame_state_get(frame, (uint64_t)machine->link_register, &link))
		return false;
	link &= arch_address_mask(machine);
	if (!input->find(input->context, link - 1, &caller, &file_offset) || caller == callee ||
	    (follow_frame_pointer(machine, &by_record, stack) == CFI_CALLER &&
	     by_record.pc == link))
		return false;
	frame->pc = link;
	frame_state_forget(frame, machine->stack_pointer);
	return true;
}

/* A stub has no frame, and not every linker writes rules that say so. */
static enum cfi_step leave_stub(const struct arch *machine, unsigned int traits,
				struct frame_state *frame, struct stack_copy *stack)
{
	uint64_t top, pushed = traits & SITE_PLT_PUSHED_TWO   ? 2
			       : traits & SITE_PLT_PUSHED_ONE ? 1
							      : 0;

	if (frame_state_get(frame, (uint64_t)machine->link_register, &frame->pc)) {
		frame->pc &= arch_address_mask(machine);
		return CFI_CALLER;
	}
	if (!frame_state_get(frame, (uint64_t)machine->stack_pointer, &top) ||
	    !stack_copy_read(stack, top + pushed * WORD, &frame->pc))
		return CFI_STUCK;
	frame_state_set(frame, machine->stack_pointer, top + (pushed + 1) * WORD);
	return CFI_CALLER;
}

/* Where the goroutine's stack starts in the chain, or its depth. */
static size_t goroutine_in_chain(const struct unwind_input *input)
{
	size_t at = 0;

	while (at < input->chain_depth && input->chain[at] != GO_MAYBE_GOROUTINE)
		at++;
	return at;
}

static enum cfi_step step_in_go(const struct unwind_input *input, struct go_site site,
				struct frame_state *frame, struct stack_copy *stack)
{
	/* The goroutine's saved registers know its innermost caller, and the frame pointer may not.
	 */
	if ((site.role == GO_CALLS_RUNTIME || site.role == GO_GROWS_STACK) &&
	    goroutine_in_chain(input) < input->chain_depth)
		return CFI_STUCK;

	enum cfi_step result = go_step(input->machine, site, frame, stack);

	if (result == CFI_NO_RULES)
		result = follow_frame_pointer(input->machine, frame, stack);
	return result == CFI_CALLER && site.role == GO_INJECTED ? CFI_INTERRUPTED : result;
}

/* What a step has found out about the frame that it left. */
struct step_notes {
	enum go_role role;
	bool lacks_rules;
};

static enum cfi_step step(const struct unwind_input *input, bool is_exact,
			  struct frame_state *frame, struct stack_copy *stack,
			  struct step_notes *notes)
{
	const struct arch *machine = input->machine;
	struct binary *binary;
	uint64_t file_offset;

	stack->was_overrun = false;
	*notes = (struct step_notes){GO_NOT_GO};
	if (!input->find(input->context, frame->pc - !is_exact, &binary, &file_offset))
		return CFI_STUCK;
	if (!binary)
		return follow_frame_pointer(machine, frame, stack);

	struct go_site site = binary_go_site(binary, file_offset);
	bool may_lack_rules = machine->signal_registers &&
			      (!machine->signal_word_of_register || site.role != GO_NOT_GO);
	unsigned int traits =
		may_lack_rules ? binary_traits_at(binary, file_offset + !is_exact) : 0;

	if (traits & SITE_SIGNAL_RETURN)
		return leave_signal_frame(machine, traits, frame, stack);
	notes->role = site.role;
	if (site.role != GO_NOT_GO)
		return step_in_go(input, site, frame, stack);

	enum cfi_step result = binary_step(binary, machine, file_offset, frame, stack);

	if (result != CFI_NO_RULES)
		return result;
	notes->lacks_rules = true;
	if (is_exact && binary_is_in_plt(binary, file_offset))
		return leave_stub(machine, binary_traits_at(binary, file_offset), frame, stack);
	if (is_exact && follow_link_register(input, binary, frame, stack))
		return CFI_CALLER;
	return follow_frame_pointer(machine, frame, stack);
}

/* A function that has called another has a frame; except on PowerPC, where the vDSO makes it. */
static bool has_moved_up(const struct arch *machine, const struct frame_state *caller,
			 uint64_t callee_stack, uint64_t callee_pc)
{
	uint64_t stack = caller->registers[machine->stack_pointer];

	return stack > callee_stack ||
	       (machine->calls_without_frame && stack == callee_stack && caller->pc != callee_pc);
}

static bool is_go_code(const struct unwind_input *input, uint64_t address)
{
	struct binary *binary;
	uint64_t file_offset;

	return input->find(input->context, address, &binary, &file_offset) && binary &&
	       binary_go_site(binary, file_offset).role != GO_NOT_GO;
}

/*
 * Where the chain goes on from these frames, or its depth if that is not known. It has them in the
 * same order, less the callers of functions that have no frame record.
 */
static size_t rest_of_chain(const struct unwind_input *input, const uint64_t *addresses,
			    size_t depth)
{
	const uint64_t *chain = input->chain;
	size_t goroutine = goroutine_in_chain(input), at = 1;

	/* Go keeps no back chain. */
	if (input->machine->frame_pointer == ARCH_NO_REGISTER)
		return input->chain_depth;
	if (goroutine > 2 && chain[1] == GO_MAYBE_CALLER)
		at = depth > 1 && addresses[1] == chain[2] ? 2 : 3;
	for (size_t i = 1; i < depth && at < goroutine; i++)
		at += chain[at] == addresses[i];
	return at < goroutine && is_go_code(input, chain[at]) ? at : goroutine;
}

/* Go moves between stacks, and only one was copied. Its frame pointers are reliable. */
static size_t finish_go_stack(const struct unwind_input *input, enum go_role role,
			      uint64_t *addresses, size_t depth, size_t limit, bool *truncated)
{
	size_t at = rest_of_chain(input, addresses, depth);

	/* There, a thread may also have put its goroutine aside, and have no caller. */
	*truncated = at < input->chain_depth ? input->chain_goes_on : role != GO_GROWS_STACK;
	while (at < input->chain_depth && depth < limit)
		addresses[depth++] = input->chain[at++];
	*truncated |= at < input->chain_depth;
	return depth;
}

/* Also from C code in a Go program, unless the walk has only reached the end of the copy. */
static bool is_stuck_in_go(const struct unwind_input *input, const struct step_notes *notes,
			   const struct stack_copy *stack, const uint64_t *addresses, size_t depth)
{
	return notes->role != GO_NOT_GO ||
	       ((notes->lacks_rules || !stack->was_overrun) &&
		rest_of_chain(input, addresses, depth) < input->chain_depth);
}

size_t unwind_stack(const struct unwind_input *input, uint64_t *addresses, size_t limit,
		    bool *truncated)
{
	int stack_pointer = input->machine->stack_pointer;
	struct frame_state frame = frame_from_registers(input->machine, input->registers,
							input->machine->word_of_register);
	struct stack_copy stack = {frame.registers[stack_pointer], input->stack, input->stack_size};
	enum cfi_step arrival = CFI_INTERRUPTED;
	struct step_notes notes;
	size_t depth = 0;

	*truncated = false;
	while (depth < limit) {
		uint64_t bottom = frame.registers[stack_pointer];
		bool is_exact = arrival == CFI_INTERRUPTED;

		addresses[depth++] = frame.pc;
		arrival = step(input, is_exact, &frame, &stack, &notes);
		if (arrival == CFI_STUCK && is_stuck_in_go(input, &notes, &stack, addresses, depth))
			return finish_go_stack(input, notes.role, addresses, depth, limit,
					       truncated);
		if (arrival != CFI_CALLER && arrival != CFI_INTERRUPTED) {
			*truncated = arrival == CFI_STUCK && stack.was_overrun;
			return depth;
		}
		if (!frame.pc ||
		    (arrival == CFI_CALLER && !is_exact &&
		     !has_moved_up(input->machine, &frame, bottom, addresses[depth - 1])))
			return depth;
	}
	*truncated = true;
	return depth;
}
