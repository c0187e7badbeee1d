/*
 * Every wait ends in the scheduler, every allocation in the allocator, and every system call in the
 * same entry code. So tables rank such a stack by the frame that tells it from the others.
 */
#pragma once

#include "profile/named.h"

/* The frame of code whose own weight the stack is: its leaf, or the caller of what is above. */
uint32_t stack_owner(const struct named_profile *named, const struct named_stack *stack);

/* The same, or the stack's event if that names a system call and its leaf says no more. */
uint32_t stack_owner_or_syscall(const struct named_profile *named, const struct named_stack *stack);
