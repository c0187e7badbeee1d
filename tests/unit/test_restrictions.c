#include "unit.h"

#include "collect/diagnosis/diagnosis.h"
#include "util/basics.h"

#include <linux/capability.h>

#define HAS(capability) (UINT64_C(1) << (capability))
#define ENOUGH (HAS(CAP_BPF) | HAS(CAP_PERFMON))

static const char *explained(struct restrictions restrictions, int error_number)
{
	static struct error err;

	error_format(&err, ERROR_FAILURE, error_number, "refused");
	restrictions_explain(&restrictions, &err);

	struct error once = err;

	restrictions_explain(&restrictions, &err);
	assert_string_equal(err.message, once.message);
	return err.message;
}

TEST(the_missing_capability_is_named)
{
	assert_contains(explained((struct restrictions){0}, EPERM), "CAP_BPF and CAP_PERFMON;");
	assert_contains(explained((struct restrictions){HAS(CAP_BPF)}, EPERM),
			"lacks CAP_PERFMON;");
	assert_contains(explained((struct restrictions){HAS(CAP_PERFMON)}, EPERM),
			"lacks CAP_BPF;");
	assert_contains(explained((struct restrictions){HAS(CAP_SYS_ADMIN)}, EPERM), "SELinux");
}

TEST(each_other_cause_has_its_own_fix)
{
	static const struct {
		struct restrictions restrictions;
		int error_number;
		const char *fix;
	} cases[] = {
		{{ENOUGH, .in_user_namespace = true}, EPERM, "user namespace"},
		{{ENOUGH, .perf_event_paranoid = 3}, EACCES, "perf_event_paranoid"},
		{{ENOUGH, .perf_event_paranoid = 3, .has_seccomp_filter = true}, EPERM, "seccomp"},
		{{ENOUGH, .has_seccomp_filter = true}, ENOSYS, "seccomp"},
		{{ENOUGH}, ENOSYS, "CONFIG_BPF_SYSCALL"},
		{{ENOUGH, .is_locked_down = true}, EPERM, "lockdown=integrity"},
		{{ENOUGH, .memlock_limits_bpf = true}, EPERM, "ulimit -l"},
		{{ENOUGH}, EMFILE, "ulimit -n"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(explained(cases[i].restrictions, cases[i].error_number),
				cases[i].fix);
}

TEST(other_errors_are_left_alone)
{
	assert_string_equal(explained((struct restrictions){0}, EINVAL),
			    "refused: Invalid argument");
}

RUN_TESTS(cmocka_unit_test(the_missing_capability_is_named),
	  cmocka_unit_test(each_other_cause_has_its_own_fix),
	  cmocka_unit_test(other_errors_are_left_alone))
