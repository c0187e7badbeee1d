/* The person who started the program, who may have fewer rights than the program has. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#define CAPABILITY_BIT(capability) (UINT64_C(1) << (capability))

/*
 * Switches off, in this thread, the capabilities that came from the program's file, except those in
 * `kept`. Root's, and ambient ones such as systemd gives, are the caller's own and stay on. Gives
 * those that it switched off.
 */
uint64_t caller_rights_begin(uint64_t kept);
void caller_rights_end(const uint64_t *switched_off);

/*
 * Whatever opens a path from the command line or the environment goes after this. It holds to the
 * end of the scope, and for good in a thread that is started there.
 */
#define WITH_CALLER_RIGHTS WITH_CALLER_RIGHTS_AND(0)
#define WITH_CALLER_RIGHTS_AND(kept) \
	__attribute__((cleanup(caller_rights_end), unused)) const uint64_t switched_off_ = \
		caller_rights_begin(kept)

struct file_owner {
	uid_t user;
	gid_t group;
};

/* For chown() of a new file: who ran sudo. Otherwise both are -1, which changes nothing. */
struct file_owner caller_behind_sudo(void);
