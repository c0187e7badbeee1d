#include "resolve/unwind/cfi.h"

#include "resolve/elf/elf_file.h"
#include "resolve/unwind/cfi_image.h"
#include "util/intern.h"

#include <dwarf.h>

#define MAX_CACHED_ADDRESSES (256 * KIB)
#define MAX_EXPRESSION_LENGTH 16
/* What dwarf_frame_register() asks for. */
#define SIMPLE_RULE_LENGTH 3

/* How to find one value. No operations means that it is undefined. */
struct rule {
	int32_t target; /* a register */
	uint32_t length;
	Dwarf_Op operations[];
};

/* Followed by the CFA's rule, and one for each register that does not simply keep its value. */
struct row {
	int16_t return_register;
	uint16_t is_signal_frame;
	uint32_t rule_count;
};

/* Few rows are distinct, so they are interned, which needs every byte defined. */
struct row_buffer {
	size_t size;
	_Alignas(8) char bytes[sizeof(struct row) +
			       (ARCH_MAX_REGISTERS + 1) *
				       (sizeof(struct rule) +
					MAX_EXPRESSION_LENGTH * sizeof(Dwarf_Op))];
};

struct cfi {
	const struct arch *machine;
	char *image;
	Elf *elf;
	Dwarf_CFI *rules;
	struct intern addresses, rows;
	VEC(const struct row *) row_of_address; /* NULL where there are no rules */
};

/* Takes `taken`, which may be NULL. */
static struct cfi *cfi_from_image(char *taken, size_t size, const struct arch *machine)
{
	AUTO_FREE char *image = taken;
	AUTO(elf_end) Elf *elf = image ? elf_file_from_memory(image, size) : NULL;
	AUTO_FREE struct cfi *cfi = elf ? calloc(1, sizeof(*cfi)) : NULL;

	if (!cfi || !(cfi->rules = dwarf_getcfi_elf(elf)))
		return NULL;
	cfi->machine = machine;
	cfi->image = TAKE(image);
	cfi->elf = TAKE(elf);
	return TAKE(cfi);
}

struct cfi *cfi_new(int fd, const struct arch *machine)
{
	size_t size = 0;
	char *image = cfi_image_new(fd, machine->elf_machine, &size);

	return cfi_from_image(image, size, machine);
}

struct cfi *cfi_from_debug_frame(int fd, const struct arch *machine)
{
	size_t size = 0;
	char *image = cfi_image_of_debug_frame(fd, machine->elf_machine, &size);

	return cfi_from_image(image, size, machine);
}

static void clear_cache(struct cfi *cfi)
{
	intern_clear(&cfi->addresses);
	intern_clear(&cfi->rows);
	VEC_FREE(&cfi->row_of_address);
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	clear_cache(cfi);
	dwarf_cfi_end(cfi->rules);
	elf_end(cfi->elf);
	free(cfi->image);
	free(cfi);
}

static size_t rule_size(size_t length)
{
	return sizeof(struct rule) + length * sizeof(Dwarf_Op);
}

static bool append_rule(struct row_buffer *buffer, int target, const Dwarf_Op *operations,
			size_t length)
{
	struct rule *rule = (struct rule *)(buffer->bytes + buffer->size);

	if (length > MAX_EXPRESSION_LENGTH)
		return false;
	memset(rule, 0, rule_size(length));
	rule->target = target;
	rule->length = (uint32_t)length;
	for (size_t i = 0; i < length; i++) {
		rule->operations[i].atom = operations[i].atom;
		rule->operations[i].number = operations[i].number;
		rule->operations[i].number2 = operations[i].number2;
	}
	buffer->size += rule_size(length);
	return true;
}

static bool build_row(const struct arch *machine, Dwarf_Frame *frame, struct row_buffer *buffer)
{
	Dwarf_Op simple[SIMPLE_RULE_LENGTH], *operations;
	bool is_signal_frame;
	size_t length;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
	int return_register =
		column && column == machine->link_column ? machine->link_register : column;
	struct row row = {(int16_t)return_register, is_signal_frame, 0};

	buffer->size = sizeof(row);
	if (return_register < 0 || return_register >= machine->register_count ||
	    dwarf_frame_cfa(frame, &operations, &length) ||
	    !append_rule(buffer, ARCH_NO_REGISTER, operations, length))
		return false;
	for (int number = 0; number < machine->register_count; number++) {
		memset(simple, 0, sizeof(simple));
		column = number == machine->link_register && machine->link_column
				 ? machine->link_column
				 : number;
		if (dwarf_frame_register(frame, column, simple, &operations, &length))
			return false;
		/* libdw calls some preserved registers undefined, rbx among them. */
		if (!length && (!operations || number != return_register))
			continue;
		if (!append_rule(buffer, number, operations, length))
			return false;
		row.rule_count++;
	}
	memcpy(buffer->bytes, &row, sizeof(row));
	return true;
}

static const struct row *compute_row(struct cfi *cfi, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	struct row_buffer buffer;

	if (dwarf_cfi_addrframe(cfi->rules, address, &frame) ||
	    !build_row(cfi->machine, frame, &buffer))
		return NULL;

	uint32_t id = intern_add(&cfi->rows, buffer.bytes, buffer.size);

	return id == INTERN_NONE ? NULL : intern_key(&cfi->rows, id);
}

static const struct row *find_row(struct cfi *cfi, uint64_t address)
{
	if (cfi->row_of_address.count == MAX_CACHED_ADDRESSES)
		clear_cache(cfi);
	if (!VEC_RESERVE(&cfi->row_of_address, cfi->row_of_address.count + 1))
		return NULL;

	uint32_t id = intern_add(&cfi->addresses, &address, sizeof(address));

	if (id == INTERN_NONE)
		return NULL;
	if (id == cfi->row_of_address.count)
		cfi->row_of_address.items[cfi->row_of_address.count++] = compute_row(cfi, address);
	return cfi->row_of_address.items[id];
}

static const struct rule *next_rule(const struct rule *rule)
{
	return (const struct rule *)&rule->operations[rule->length];
}

static void apply_rule(const struct rule *rule, const struct frame_state *frame,
		       struct stack_copy *stack, uint64_t cfa, struct frame_state *caller)
{
	uint64_t value;

	if (!frame_state_evaluate(frame, stack, cfa, rule->operations, rule->length, &value)) {
		frame_state_forget(caller, rule->target);
		return;
	}

	uint8_t last = rule->operations[rule->length - 1].atom;
	bool is_location = last != DW_OP_stack_value && last != DW_OP_regx;

	/* An epilogue has popped it already: compilers leave such rules standing. */
	if (is_location && value < stack->address)
		return;
	if (is_location && !stack_copy_read(stack, value, &value))
		frame_state_forget(caller, rule->target);
	else
		frame_state_set(caller, rule->target, value);
}

/*
 * After code without CFI, the stack pointer may not be known. The frame pointer points at where
 * its own old value is saved, and the rules say how far that is from the CFA.
 */
static bool cfa_by_frame_pointer(const struct arch *machine, const struct row *row,
				 const struct frame_state *frame, uint64_t *cfa)
{
	const struct rule *rule = (const struct rule *)(row + 1);

	for (uint32_t i = 0; i < row->rule_count; i++) {
		rule = next_rule(rule);
		if (rule->target == machine->frame_pointer && rule->length == 2 &&
		    rule->operations[1].atom == DW_OP_plus_uconst &&
		    frame_state_get(frame, (uint64_t)rule->target, cfa)) {
			*cfa -= rule->operations[1].number;
			return true;
		}
	}
	return false;
}

enum cfi_step cfi_step(struct cfi *cfi, uint64_t address, struct frame_state *frame,
		       struct stack_copy *stack)
{
	const struct arch *machine = cfi->machine;
	const struct row *row = find_row(cfi, address);
	struct frame_state caller = *frame;
	uint64_t cfa, stack_pointer;

	if (!row)
		return CFI_NO_RULES;

	const struct rule *rule = (const struct rule *)(row + 1);

	if (!frame_state_evaluate(frame, stack, 0, rule->operations, rule->length, &cfa)) {
		if (frame_state_get(frame, (uint64_t)machine->stack_pointer, &stack_pointer))
			return CFI_STUCK;
		if (!cfa_by_frame_pointer(machine, row, frame, &cfa))
			return CFI_NO_RULES;
	}
	frame_state_forget(&caller, machine->stack_pointer);
	for (uint32_t i = 0; i < row->rule_count; i++) {
		rule = next_rule(rule);
		if (!rule->length)
			return CFI_OUTERMOST;
		apply_rule(rule, frame, stack, cfa, &caller);
	}
	if (!frame_state_get(&caller, (uint64_t)machine->stack_pointer, &stack_pointer))
		frame_state_set(&caller, machine->stack_pointer, cfa - machine->cfa_bias);
	if (!frame_state_get(&caller, (uint64_t)row->return_register, &caller.pc))
		return CFI_STUCK;
	caller.pc &= arch_address_mask(machine);
	*frame = caller;
	return row->is_signal_frame ? CFI_INTERRUPTED : CFI_CALLER;
}
