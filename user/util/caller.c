#include "util/caller.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NO_ID UINT32_MAX

/* Gives the effective set as it was. A failure ends the program: going on would lend out rights. */
static uint64_t change_effective(uint64_t kept, uint64_t added)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	if (syscall(SYS_capget, &header, sets))
		abort();

	uint64_t before = (uint64_t)sets[1].effective << 32 | sets[0].effective;
	uint64_t after = (before & kept) | added;

	sets[0].effective = (uint32_t)after;
	sets[1].effective = (uint32_t)(after >> 32);
	if (after != before && syscall(SYS_capset, &header, sets))
		abort();
	return before;
}

uint64_t caller_rights_begin(uint64_t kept)
{
	return getauxval(AT_SECURE) && getuid() ? change_effective(kept, 0) & ~kept : 0;
}

void caller_rights_end(const uint64_t *switched_off)
{
	if (*switched_off)
		change_effective(UINT64_MAX, *switched_off);
}

static uint32_t id_in(const char *variable)
{
	const char *text = getenv(variable);
	char *end = NULL;
	unsigned long long id = text ? strtoull(text, &end, 10) : NO_ID;

	return end == text || *end || id > NO_ID ? NO_ID : (uint32_t)id;
}

struct file_owner caller_behind_sudo(void)
{
	uint32_t user = getuid() ? NO_ID : id_in("SUDO_UID");

	return (struct file_owner){user, user == NO_ID ? NO_ID : id_in("SUDO_GID")};
}
