#include "collect/diagnosis/diagnosis.h"

#include "arch/arch.h"
#include "collect/bpf_loading.h"
#include "collect/diagnosis/bpf_trials.h"
#include "collect/perf_open.h"
#include "resolve/kernel/kallsyms.h"
#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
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
	AUTO_FREE char *modes = file_read("/sys/kernel/security/lockdown", KIB, NULL, IGNORE_ERROR);

	return modes && strstr(modes, "[confidentiality]");
}

static bool memlock_limits_bpf(void)
{
	struct utsname system;
	struct rlimit limit;

	return uname(&system) == 0 && strverscmp(system.release, FIRST_WITHOUT_MEMLOCK) < 0 &&
	       getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static struct restrictions restrictions_read(void)
{
	return (struct restrictions){
		.capabilities = effective_capabilities(),
		.in_user_namespace = in_user_namespace(),
		.has_seccomp_filter = prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER,
		.is_locked_down = is_locked_down(),
		.memlock_limits_bpf = memlock_limits_bpf(),
		.perf_event_paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", 0),
	};
}

static bool restrictions_allow(const struct restrictions *restrictions, int capability)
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
		       "a container that is not rootless";
	if (!has_bpf && !has_perfmon)
		return "this process lacks CAP_BPF and CAP_PERFMON; " GRANT;
	if (!has_bpf)
		return "this process lacks CAP_BPF; " GRANT;
	if (!has_perfmon)
		return "this process lacks CAP_PERFMON; " GRANT;
	if (error_number == EACCES && !restrictions_allow(restrictions, CAP_SYS_ADMIN) &&
	    restrictions->perf_event_paranoid > HIGHEST_UPSTREAM_PARANOIA)
		return "with kernel.perf_event_paranoid above 2, CAP_PERFMON is not enough; set it "
		       "to 2, or run as root";
	if (restrictions->is_locked_down)
		return "the kernel is locked down for confidentiality; boot it with "
		       "lockdown=integrity";
	if (error_number == EPERM && restrictions->memlock_limits_bpf)
		return "this kernel counts BPF maps as locked memory; raise the limit with "
		       "'ulimit -l unlimited'";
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
		/* Lockdown hides helpers, so the verifier finds the program invalid. */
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

bool diagnosis_explain(struct error *err)
{
	struct restrictions restrictions = restrictions_read();

	restrictions_explain(&restrictions, err);
	return false;
}

static bool try_loading(struct error *err)
{
	AUTO_CLOSE int program = bpf_trial_load(BPF_PROG_TYPE_PERF_EVENT, 0);

	if (program >= 0)
		return true;
	if (errno == EINVAL)
		return error_set(err,
				 "this kernel has no BPF tracing; use one with CONFIG_BPF_EVENTS");
	error_errno(err, "cannot load a BPF program");
	return diagnosis_explain(err);
}

bool diagnosis_try_bpf(struct error *err)
{
	if (!try_loading(err))
		return false;
	if (!bpf_trial_helper(BPF_FUNC_get_attach_cookie))
		return error_set(err,
				 "this kernel's BPF has no attach cookies; use Linux %s or later",
				 arch_native()->needs_linux);
	return bpf_trial_helper(BPF_FUNC_probe_read_kernel) ||
	       error_set(err,
			 "BPF may not read kernel memory, because the kernel is locked down for "
			 "confidentiality; boot it with lockdown=integrity");
}

bool diagnosis_try_perf_events(struct error *err)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .disabled = 1};
	AUTO_CLOSE int event = perf_open_on_cpu(&attr, sched_getcpu());

	if (event >= 0)
		return true;
	error_errno(err, "cannot open a perf event");
	return diagnosis_explain(err);
}

bool diagnosis_can_profile(struct error *err)
{
	return diagnosis_try_bpf(err) && diagnosis_try_perf_events(err);
}

bool diagnosis_try_addresses(struct error *err)
{
	struct kallsyms_request request = {
		.path = "/proc/kallsyms", .is_live = true, .skip_core = true};
	AUTO_CLEAR(kallsyms_clear) struct kallsyms kallsyms = {0};

	return kallsyms_read(&request, &kallsyms, err);
}

bool diagnosis_try_btf(struct error *err)
{
	return kernel_has_btf() ||
	       error_set(err, "there is no /sys/kernel/btf/vmlinux; use a kernel with "
			      "CONFIG_DEBUG_INFO_BTF, and mount /sys");
}

bool diagnosis_try_listing_programs(struct error *err)
{
	__u32 id;

	return bpf_prog_get_next_id(0, &id) == 0 || errno == ENOENT ||
	       error_set(err, "this process may not list BPF programs; run as root, or add "
			      "CAP_SYS_ADMIN");
}

bool diagnosis_try_reading_processes(struct error *err)
{
	struct restrictions restrictions = restrictions_read();

	return restrictions_allow(&restrictions, CAP_SYS_PTRACE) ||
	       error_set(err, "this process may not read their mappings; run as root, or add "
			      "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
}
