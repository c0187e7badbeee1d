/*
 * Tells a stack's callers from other numbers. Code without frame pointers keeps other things in
 * that register, and a walk from there finds anything, pointers to functions too.
 */
#pragma once

#include "track/user/address_space.h"

/* Both take an address inside the mapping. The first gives enum code_site_traits. */
unsigned int site_traits_in(const struct user_mapping *mapping, uint64_t address);
struct go_site go_site_in(const struct user_mapping *mapping, uint64_t address);

/* The frame that was accepted last. For the leaf, set only `role`. */
struct callee {
	unsigned int traits;
	enum go_role role;
	bool has_rescheduled;
};

/* Whether the next address of a stack is its caller, which then becomes the callee. */
bool accept_caller(struct callee *callee, const struct user_mapping *mapping, uint64_t address,
		   bool *is_return);
