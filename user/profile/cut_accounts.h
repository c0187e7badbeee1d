/* The accounts of a range of time. */
#pragma once

#include "profile/profile.h"

/*
 * Sets the accounts of the profile and its windows to those of the cells that will stay. There is
 * a move for each window. False means out of memory.
 */
bool cut_accounts(struct profile *profile, const struct cell_move *moves);
