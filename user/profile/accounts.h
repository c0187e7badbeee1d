/* What a profile knows about its own completeness. account_list.h has the list. */
#pragma once

#include "shared/account_list.h"
#include "util/vec.h"

#include <linux/types.h>
#include <stdint.h>

struct profile_loss {
	uint32_t reason; /* a string_id, since a file may name reasons that we do not know */
	uint64_t events;
};

/* In events, whatever each of them weighs: seen = recorded + the losses. */
struct profile_accounts {
	union {
		struct {
			ACCOUNTS(ACCOUNT_FIELD, ACCOUNT_FIELD, ACCOUNT_FIELD)
		};
		__u64 counts[ACCOUNT_KINDS];
	};
	VEC(struct profile_loss) losses;
};

/* In the texts, {n} is the count, {s} is "s" unless it is 1, and {whole} is the count of `whole`.
 */
struct account_kind {
	const char *name;
	const char *group, *key; /* in --stats; no key leaves it out */
	const char *note; /* in headers, for a count that means that something is missing */
	const char *warning; /* once there are `warn_from`, and more than this share of `seen` */
	unsigned warn_from, warn_above_percent;
	enum account whole;
	enum account needs; /* if set, --stats has this one only where that is not 0 */
	bool is_rare; /* --stats has it only if it is not 0 */
	bool is_doubt; /* more may be lost than is counted; --stats has it only if it is not 0 */
};

struct loss_kind {
	const char *name, *advice;
};

extern const struct account_kind account_kinds[ACCOUNT_KINDS];
extern const struct loss_kind loss_kinds[LOSS_REASONS];
