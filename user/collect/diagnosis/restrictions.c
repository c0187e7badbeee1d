#include "collect/diagnosis/restrictions.h"

#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

/* PROC_USER_INIT_INO, which every kernel gives to the first user namespace. */
#define INITIAL_USER_NAMESPACE 0xEFFFFFFDU
/* From this release on, BPF memory is charged to the cgroup instead. */
#define FIRST_WITHOUT_MEMLOCK "5.11"
/* Debian, Ubuntu and Android add levels above this, which ask for CAP_SYS_ADMIN. */
#define HIGHEST_UPSTREAM_PARANOIA 2

#define GRANT \
	"run it with sudo, or grant the capabilities: setcap cap_bpf,cap_perfmon,cap_syslog+ep " \
	"\"$(command -v kprobe-prof)\""

static uint64_t effective_capabilities(void)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	syscall(SYS_capget, &header, sets);
	return (uint64_t)sets[1].effective << 32 | sets[0].effective;
}

static bool in_user_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/user", &status) == 0 && status.st_ino != INITIAL_USER_NAMESPACE;
}

static bool is_locked_down(void)
{
	struct error ignored;
	AUTO_FREE char *modes = file_read("/sys/kernel/security/lockdown", KIB, NULL, &ignored);

	return modes && strstr(modes, "[confidentiality]");
}

static bool memlock_limits_bpf(void)
{
	struct utsname system;
	struct rlimit limit;

	return uname(&system) == 0 && strverscmp(system.release, FIRST_WITHOUT_MEMLOCK) < 0 &&
	       getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void restrictions_read(struct restrictions *restrictions)
{
	*restrictions = (struct restrictions){
		.capabilities = effective_capabilities(),
		.in_user_namespace = in_user_namespace(),
		.has_seccomp_filter = prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER,
		.is_locked_down = is_locked_down(),
		.memlock_limits_bpf = memlock_limits_bpf(),
		.perf_event_paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", 0),
	};
}

bool restrictions_allow(const struct restrictions *restrictions, int capability)
{
	bool admin_will_do = capability == CAP_BPF || capability == CAP_PERFMON;

	return restrictions->capabilities >> capability & 1 ||
	       (admin_will_do && restrictions->capabilities >> CAP_SYS_ADMIN & 1);
}

static const char *cause_of_refusal(const struct restrictions *restrictions, int error_number)
{
	bool has_bpf = restrictions_allow(restrictions, CAP_BPF);
	bool has_perfmon = restrictions_allow(restrictions, CAP_PERFMON);

	if (restrictions->in_user_namespace)
		return "capabilities in a user namespace do not count, so run it on the host or in "
		       "a "
		       "container that is not rootless";
	if (!has_bpf && !has_perfmon)
		return "this process lacks CAP_BPF and CAP_PERFMON; " GRANT;
	if (!has_bpf)
		return "this process lacks CAP_BPF; " GRANT;
	if (!has_perfmon)
		return "this process lacks CAP_PERFMON; " GRANT;
	if (error_number == EACCES && !restrictions_allow(restrictions, CAP_SYS_ADMIN) &&
	    restrictions->perf_event_paranoid > HIGHEST_UPSTREAM_PARANOIA)
		return "with kernel.perf_event_paranoid above 2, CAP_PERFMON is not enough; set it "
		       "to "
		       "2, or run as root";
	if (restrictions->is_locked_down)
		return "the kernel is locked down for confidentiality; boot it with "
		       "lockdown=integrity";
	if (error_number == EPERM && restrictions->memlock_limits_bpf)
		return "this kernel counts BPF maps as locked memory; raise the limit with 'ulimit "
		       "-l "
		       "unlimited'";
	if (restrictions->has_seccomp_filter)
		return "a seccomp filter is in force; have it allow bpf and perf_event_open";
	return "the capabilities are there, so look in the kernel's log for lockdown, SELinux or "
	       "AppArmor, and see 'kprobe-prof check'";
}

static const char *cause_of(const struct restrictions *restrictions, int error_number)
{
	switch (error_number) {
	case EPERM:
	case EACCES:
		return cause_of_refusal(restrictions, error_number);
	case ENOSYS:
		return restrictions->has_seccomp_filter
			       ? "a seccomp filter is in force; have it allow bpf and "
				 "perf_event_open"
			       : "use a kernel with CONFIG_BPF_SYSCALL and CONFIG_PERF_EVENTS";
	case EMFILE:
		return "raise the limit with 'ulimit -n', or ask for fewer events";
	case EINVAL:
		/* Lockdown hides helpers from the verifier, which then finds the program invalid.
		 */
		return restrictions->is_locked_down ? cause_of_refusal(restrictions, EPERM) : NULL;
	default:
		return NULL;
	}
}

void restrictions_explain(const struct restrictions *restrictions, struct error *err)
{
	const char *cause = cause_of(restrictions, err->errno_value);

	/* This clears errno_value, so that an error is explained only once on its way up. */
	if (cause)
		error_set(err, "%s; %s", err->message, cause);
}
