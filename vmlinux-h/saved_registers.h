/* What x86-64 keeps on the stack of a thread that is off its CPU. */
#pragma once

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct inactive_task_frame {
	unsigned long bp;
};

/* Only a kernel that unwinds by ORC has this field, and it keeps no frame pointers. */
struct unwind_state {
	_Bool full_regs;
};

#pragma clang attribute pop
