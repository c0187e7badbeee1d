#include "events/number_names.h"

#include "util/basics.h"

#include <asm/unistd.h>
#include <errno.h>

#define FIRST_SHARED_SYSCALL 451
#define FIRST_INTERNAL_ERRNO 512

static const char *const syscalls_of_headers[NAMED_SYSCALLS] = {
#define SYSCALL(name) [__NR_##name] = #name,
#include "syscall_names.inc"
};

/* Newer than the headers that we may be built with. They have these numbers everywhere. */
static const char *const shared_syscalls[] = {
	"cachestat",	     "fchmodat2",	  "map_shadow_stack", "futex_wake",
	"futex_wait",	     "futex_requeue",	  "statmount",	      "listmount",
	"lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
	"setxattrat",	     "getxattrat",	  "listxattrat",      "removexattrat",
	"open_tree_attr",    "file_getattr",	  "file_setattr",     "listns",
};

/* Programs never see these, but tracepoints and kernel functions return them. */
static const char *const internal_errnos[] = {
	"ERESTARTSYS",
	"ERESTARTNOINTR",
	"ERESTARTNOHAND",
	"ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER",
	"EOPENSTALE",
	"ENOPARAM",
	NULL,
	"EBADHANDLE",
	"ENOTSYNC",
	"EBADCOOKIE",
	"ENOTSUPP",
	"ETOOSMALL",
	"ESERVERFAULT",
	"EBADTYPE",
	"EJUKEBOX",
	"EIOCBQUEUED",
	"ERECALLCONFLICT",
	"ENOGRACE",
};

static const struct {
	const char *name;
	int number;
} errno_aliases[] = {{"EWOULDBLOCK", EWOULDBLOCK}, {"ENOTSUP", ENOTSUP}, {"EDEADLOCK", EDEADLOCK}};

const char *syscall_name(long number)
{
	size_t shared = (size_t)number - FIRST_SHARED_SYSCALL;

	if (number < 0 || number >= NAMED_SYSCALLS)
		return NULL;
	return shared < ARRAY_SIZE(shared_syscalls) ? shared_syscalls[shared]
						    : syscalls_of_headers[number];
}

long syscall_number(const char *name)
{
	for (long number = 0; number < NAMED_SYSCALLS; number++) {
		const char *known = syscall_name(number);

		if (known && equals(known, name))
			return number;
	}
	return -1;
}

const char *errno_name(int number)
{
	size_t internal = (size_t)number - FIRST_INTERNAL_ERRNO;

	if (number <= 0)
		return NULL;
	return internal < ARRAY_SIZE(internal_errnos) ? internal_errnos[internal]
						      : strerrorname_np(number);
}

int errno_number(const char *name)
{
	for (int number = 1; number < FIRST_INTERNAL_ERRNO + (int)ARRAY_SIZE(internal_errnos);
	     number++) {
		const char *known = errno_name(number);

		if (known && equals(known, name))
			return number;
	}
	for (size_t i = 0; i < ARRAY_SIZE(errno_aliases); i++)
		if (equals(errno_aliases[i].name, name))
			return errno_aliases[i].number;
	return 0;
}
