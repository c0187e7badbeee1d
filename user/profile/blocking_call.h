/* Every wait ends in the scheduler, so tables rank it by the function that called the scheduler. */
#pragma once

#include "profile/named.h"

/* The frame whose own weight the stack is: for a wait, as above; otherwise the leaf. */
uint32_t stack_owner(const struct named_profile *named, const struct named_stack *stack);
