#include "resolve/user/unwind.h"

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

static struct frame_state first_frame(const struct machine *machine, const void *registers)
{
	struct frame_state frame = {.pc = word_at(registers, machine->word_of_pc)};

	for (int number = 0; number < machine->register_count; number++)
		frame_state_set(&frame, number,
				word_at(registers, machine->word_of_register[number]));
	return frame;
}

/*
 * The stack pointer's slot keeps a lower bound even while its value is not known, so that the walk
 * can only go up.
 */
static enum cfi_step follow_frame_pointer(const struct machine *machine, struct frame_state *frame,
					  struct stack_copy *stack)
{
	uint64_t record, saved, return_address;

	if (!frame_state_get(frame, (uint64_t)machine->frame_pointer, &record) || record % WORD ||
	    record - frame->registers[machine->stack_pointer] > MAX_FRAME_SIZE ||
	    !stack_copy_read(stack, record, &saved) ||
	    !stack_copy_read(stack, record + WORD, &return_address))
		return CFI_STUCK;
	*frame = (struct frame_state){.pc = return_address & machine->address_mask};
	frame_state_set(frame, machine->frame_pointer, saved);
	frame_state_set(frame, machine->stack_pointer, record + 2 * WORD);
	if (!machine->frame_record_ends_frame)
		frame_state_forget(frame, machine->stack_pointer);
	return CFI_CALLER;
}

static enum cfi_step step(const struct unwind_input *input, uint64_t address,
			  struct frame_state *frame, struct stack_copy *stack)
{
	const struct machine *machine = input->machine;
	enum cfi_step result = CFI_NO_RULES;
	struct binary *binary;
	uint64_t file_offset, unused;

	stack->was_overrun = false;
	if (!input->find(input->context, address, &binary, &file_offset))
		return CFI_STUCK;
	if (binary)
		result = binary_step(binary, machine, file_offset, frame, stack);
	if (result == CFI_NO_RULES ||
	    (result == CFI_STUCK &&
	     !frame_state_get(frame, (uint64_t)machine->stack_pointer, &unused)))
		return follow_frame_pointer(machine, frame, stack);
	return result;
}

size_t unwind_stack(const struct unwind_input *input, uint64_t *addresses, size_t limit,
		    bool *truncated)
{
	int stack_pointer = input->machine->stack_pointer;
	struct frame_state frame = first_frame(input->machine, input->registers);
	struct stack_copy stack = {frame.registers[stack_pointer], input->stack, input->stack_size};
	enum cfi_step arrival = CFI_INTERRUPTED;
	size_t depth = 0;

	*truncated = false;
	while (depth < limit) {
		uint64_t pc = frame.pc, bottom = frame.registers[stack_pointer];
		bool is_exact = arrival == CFI_INTERRUPTED;

		addresses[depth++] = pc;
		arrival = step(input, is_exact ? pc : pc - 1, &frame, &stack);
		if (arrival != CFI_CALLER && arrival != CFI_INTERRUPTED) {
			*truncated = arrival == CFI_STUCK && stack.was_overrun;
			return depth;
		}
		/* Only a function that has called nothing yet can do without a frame. */
		if (!frame.pc || (arrival == CFI_CALLER && !is_exact &&
				  frame.registers[stack_pointer] <= bottom))
			return depth;
	}
	*truncated = true;
	return depth;
}
