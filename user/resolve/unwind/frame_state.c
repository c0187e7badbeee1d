#include "resolve/unwind/frame_state.h"

#include "util/basics.h"

#include <dwarf.h>

#define MAX_OPERANDS 16

struct operands {
	uint64_t values[MAX_OPERANDS];
	size_t count;
};

bool stack_copy_read(struct stack_copy *stack, uint64_t address, uint64_t *value)
{
	if (address < stack->address)
		return false;

	uint64_t at = address - stack->address;

	if (at > stack->size || stack->size - at < sizeof(*value)) {
		stack->was_overrun = true;
		return false;
	}
	memcpy(value, stack->bytes + at, sizeof(*value));
	return true;
}

bool frame_state_get(const struct frame_state *frame, uint64_t number, uint64_t *value)
{
	if (number >= ARCH_MAX_REGISTERS || !(frame->known >> number & 1))
		return false;
	*value = frame->registers[number];
	return true;
}

void frame_state_set(struct frame_state *frame, int number, uint64_t value)
{
	frame->registers[number] = value;
	frame->known |= UINT32_C(1) << number;
}

void frame_state_forget(struct frame_state *frame, int number)
{
	frame->known &= ~(UINT32_C(1) << number);
}

static bool push(struct operands *operands, uint64_t value)
{
	if (operands->count == MAX_OPERANDS)
		return false;
	operands->values[operands->count++] = value;
	return true;
}

static bool pop(struct operands *operands, uint64_t *value)
{
	if (!operands->count)
		return false;
	*value = operands->values[--operands->count];
	return true;
}

static bool apply_binary(struct operands *operands, uint8_t atom)
{
	uint64_t a, b;

	if (!pop(operands, &b) || !pop(operands, &a))
		return false;
	switch (atom) {
	case DW_OP_plus:
		return push(operands, a + b);
	case DW_OP_minus:
		return push(operands, a - b);
	case DW_OP_mul:
		return push(operands, a * b);
	case DW_OP_and:
		return push(operands, a & b);
	case DW_OP_or:
		return push(operands, a | b);
	case DW_OP_shl:
		return push(operands, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(operands, b < 64 ? a >> b : 0);
	case DW_OP_ge:
		return push(operands, (int64_t)a >= (int64_t)b);
	default:
		return false;
	}
}

static bool apply(const struct frame_state *frame, struct stack_copy *stack, uint64_t cfa,
		  const Dwarf_Op *operation, struct operands *operands)
{
	uint64_t value;

	switch (operation->atom) {
	case DW_OP_call_frame_cfa:
		return push(operands, cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(operands, operation->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(operands, operation->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return frame_state_get(frame, operation->atom - DW_OP_breg0, &value) &&
		       push(operands, value + operation->number);
	case DW_OP_bregx:
		return frame_state_get(frame, operation->number, &value) &&
		       push(operands, value + operation->number2);
	case DW_OP_regx:
		return frame_state_get(frame, operation->number, &value) && push(operands, value);
	case DW_OP_plus_uconst:
		return pop(operands, &value) && push(operands, value + operation->number);
	case DW_OP_deref:
		return pop(operands, &value) && stack_copy_read(stack, value, &value) &&
		       push(operands, value);
	case DW_OP_dup:
		return pop(operands, &value) && push(operands, value) && push(operands, value);
	case DW_OP_drop:
		return pop(operands, &value);
	case DW_OP_stack_value:
		return true;
	default:
		return apply_binary(operands, operation->atom);
	}
}

bool frame_state_evaluate(const struct frame_state *frame, struct stack_copy *stack, uint64_t cfa,
			  const Dwarf_Op *operations, size_t count, uint64_t *result)
{
	struct operands operands;

	operands.count = 0;
	for (size_t i = 0; i < count; i++)
		if (!apply(frame, stack, cfa, &operations[i], &operands))
			return false;
	return pop(&operands, result);
}
