#include "resolve/go/go_code.h"

#include "resolve/go/pclntab.h"

#define WORD sizeof(uint64_t)
#define RUNTIME "runtime."
/* Functions can share their tables, so these could add up to far more than the file has. */
#define MAX_FRAME_SIZES_BYTES (64 * MIB)

static const struct {
	const char *name;
	enum go_role role;
} runtime_functions[] = {
	{"systemstack", GO_CALLS_RUNTIME},
	{"asmcgocall", GO_CALLS_C},
	{"morestack", GO_GROWS_STACK},
	{"mcall", GO_YIELDS},
	{"systemstack_switch", GO_SWITCH_MARK},
	{"schedule", GO_RESCHEDULES},
	{"goschedImpl", GO_RESCHEDULES},
	{"asyncPreempt", GO_INJECTED},
	{"sigpanic", GO_INJECTED},
	{"sigpanic0", GO_INJECTED},
	{"sigtramp", GO_HANDLES_SIGNAL},
	/* Before Go 1.17, no flag says so. */
	{"cgocallback", GO_MOVES_STACK},
	{"cgocallback_gofunc", GO_MOVES_STACK},
	{"nanotime", GO_MOVES_STACK},
	{"nanotime1", GO_MOVES_STACK},
	{"walltime", GO_MOVES_STACK},
	{"walltime1", GO_MOVES_STACK},
	{"goexit", GO_OUTERMOST},
	{"mstart", GO_OUTERMOST},
	{"rt0_go", GO_OUTERMOST},
};

static enum go_role role_of(const struct pclntab_function *function)
{
	size_t prefix = strlen(RUNTIME), length = function->name_length - prefix;
	bool is_runtime =
		function->name_length > prefix && !memcmp(function->name, RUNTIME, prefix);

	for (size_t i = 0; is_runtime && i < ARRAY_SIZE(runtime_functions); i++)
		if (strlen(runtime_functions[i].name) == length &&
		    !memcmp(function->name + prefix, runtime_functions[i].name, length))
			return runtime_functions[i].role;
	if (function->flags & PCLNTAB_OUTERMOST)
		return GO_OUTERMOST;
	return function->flags & PCLNTAB_WRITES_SP ? GO_MOVES_STACK : GO_ORDINARY;
}

static bool add_function(struct go_code *code, const struct pclntab_function *function)
{
	size_t at = code->frame_sizes.count, length = function->frame_sizes_length;

	/* Go's linker also lists the C functions that it links. */
	if (!length)
		return true;
	if (!VEC_RESERVE(&code->frame_sizes, at + length))
		return false;
	memcpy(code->frame_sizes.items + at, function->frame_sizes, length);
	code->frame_sizes.count += length;
	return VEC_PUSH(&code->functions,
			(struct go_function){function->start,
					     (uint32_t)(function->end - function->start),
					     (uint32_t)at, (uint16_t)length, role_of(function)});
}

bool go_code_read(struct go_code *code, Elf *elf, struct function_table *names)
{
	struct pclntab table;
	struct pclntab_function function;

	if (!pclntab_find(&table, elf))
		return true;
	code->instruction_size = table.instruction_size;
	for (uint64_t i = 0;
	     i < table.function_count && code->frame_sizes.count < MAX_FRAME_SIZES_BYTES &&
	     pclntab_function(&table, i, &function);
	     i++)
		if (function.start < function.end &&
		    (!add_function(code, &function) ||
		     !function_table_add_named(names, function.start, function.end - function.start,
					       function.name, function.name_length)))
			return false;
	return true;
}

void go_code_clear(struct go_code *code)
{
	VEC_FREE(&code->functions);
	VEC_FREE(&code->frame_sizes);
}

struct go_site go_code_site(const struct go_code *code, uint64_t address)
{
	size_t count = VEC_COUNT_BEFORE(function, &code->functions, function->start <= address);
	const struct go_function *function = count ? &code->functions.items[count - 1] : NULL;
	struct go_site site = {GO_NOT_GO, -1};

	if (!function || address - function->start >= function->size)
		return site;
	site.role = function->role;
	pclntab_value_at(code->frame_sizes.items + function->frame_sizes,
			 function->frame_sizes_length,
			 (address - function->start) / code->instruction_size, &site.frame_size);
	return site;
}

/* The call pushed the return address. A function that has a frame record puts it right below. */
static bool leave_pushed_frame(const struct arch *machine, uint64_t top, struct frame_state *frame,
			       struct stack_copy *stack)
{
	uint64_t record, return_address;

	if (!stack_copy_read(stack, top, &return_address))
		return false;
	if (frame_state_get(frame, (uint64_t)machine->frame_pointer, &record) &&
	    record == top - WORD && stack_copy_read(stack, record, &record))
		frame_state_set(frame, machine->frame_pointer, record);
	frame->pc = return_address;
	frame_state_set(frame, machine->stack_pointer, top + WORD);
	return true;
}

/* The link register is saved at the bottom of the frame, and any frame pointer right below. */
static bool leave_linked_frame(const struct arch *machine, uint64_t bottom, uint64_t top,
			       struct frame_state *frame, struct stack_copy *stack)
{
	uint64_t return_address;

	if (top == bottom
		    ? !frame_state_get(frame, (uint64_t)machine->link_register, &return_address)
		    : !stack_copy_read(stack, bottom, &return_address))
		return false;
	if (top != bottom && machine->frame_pointer != ARCH_NO_REGISTER)
		frame_state_set(frame, machine->frame_pointer, top - WORD);
	frame->pc = return_address;
	frame_state_forget(frame, machine->link_register);
	frame_state_set(frame, machine->stack_pointer, top);
	return true;
}

enum cfi_step go_step(const struct arch *machine, struct go_site site, struct frame_state *frame,
		      struct stack_copy *stack)
{
	uint64_t bottom;

	if (site.role == GO_OUTERMOST || site.role == GO_YIELDS)
		return CFI_OUTERMOST;
	if (go_role_moves_stack(site.role) || site.frame_size < 0 ||
	    !frame_state_get(frame, (uint64_t)machine->stack_pointer, &bottom))
		return CFI_NO_RULES;

	uint64_t top = bottom + (uint64_t)site.frame_size;

	if (machine->link_register == ARCH_NO_REGISTER
		    ? !leave_pushed_frame(machine, top, frame, stack)
		    : !leave_linked_frame(machine, bottom, top, frame, stack))
		return CFI_NO_RULES;
	return CFI_CALLER;
}
