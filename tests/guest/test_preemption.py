"""BPF programs that interrupt one another, are preempted, or never finish."""
import pytest

PREEMPTS = pytest.mark.guests("preempts")
GETPPID = "syscalls:sys_enter_getppid"
CALLS = 100_000
TWO_LOOPS = ("taskset", 1, "sh", "-c", f"getppid {CALLS} loop & getppid {CALLS} loop; wait")


@PREEMPTS
def test_two_loops_on_one_cpu_lose_no_system_call(guest):
    result = guest.profile("-K", "-e", GETPPID, "--", *TWO_LOOPS)
    assert (result.under("loop"), result.lost) == (2 * CALLS, 0)


@PREEMPTS
def test_two_loops_on_one_cpu_lose_no_raw_system_call(guest):
    result = guest.profile("-K", "-e", "raw_syscalls:sys_enter", "--", *TWO_LOOPS)
    # Once it has its name, each loop makes one more call: to exit.
    assert (result.under("loop"), result.lost) == (2 * (CALLS + 1), 0)


@PREEMPTS
def test_two_loops_on_one_cpu_lose_no_hit_of_another_tracepoint(guest):
    renames = "i=0; while [ $i -lt 5000 ]; do printf loop >/proc/self/comm; i=$((i + 1)); done"
    result = guest.profile("-K", "-e", "task:task_rename", "--", "taskset", 1, "sh", "-c",
                           f"({renames}) & ({renames}); wait")
    assert (result.under("comm_write"), result.lost) == (2 * 5000, 0)


@pytest.mark.guests("x86_64-6.12")
def test_each_system_call_and_direction_is_its_own_event(guest):
    result = guest.profile("-K", "-e", f"{GETPPID},syscalls:sys_exit_getppid", "-e",
                           "syscalls:sys_exit_prctl,syscalls:sys_enter_newuname", "--", "getppid",
                           30, "loop")
    assert result.under(GETPPID) == result.under("syscalls:sys_exit_getppid") == 30
    assert (result.under("syscalls:sys_exit_prctl"), result.total) == (1, 61)


def assert_that_nested_hooks_both_count(guest):
    result = guest.profile("-K", "-e", GETPPID, "-e", "timer:hrtimer_expire_entry", "--where",
                           "common_pid >= 0", "--", "getppid", 20_000)
    assert result.under(GETPPID, "getppid") == 20_000
    assert result.under("timer:hrtimer_expire_entry") + result.lost > 0
    assert "has not finished" not in result.stderr
    return result


@pytest.mark.guests("x86_64-6.12")
def test_a_system_call_and_an_interrupt_with_fields(guest):
    assert_that_nested_hooks_both_count(guest)


@pytest.mark.guests("x86_64-newest")
def test_an_interrupt_inside_the_program_of_a_system_call(guest):
    """Without BTF, syscalls:* keeps its own hook, and the kernel lets the two nest."""
    with guest.without_btf():
        result = assert_that_nested_hooks_both_count(guest)
    assert result.under("timer:hrtimer_expire_entry", "perf_syscall_enter") > 0


@pytest.mark.guests("x86_64-6.12")
def test_a_program_that_never_finishes_does_not_hold_up_the_profile(guest):
    with guest.recording("-K", "-e", GETPPID, "--comm", "loop") as running:
        guest.run("taskset 1 getppid 100 loop; hold_context")
        running.job.wait_for("has not finished in 2 s")
        # Over several drains, so that the table which cannot be reused is read again.
        guest.run("for i in 1 2 3 4 5; do taskset 1 getppid 100 loop; sleep 0.5; done")
        result = running.stop()
    assert (result.total, result.lost) == (600, 0)
    assert result.stderr.count("has not finished") == 1


@PREEMPTS
def test_a_command_is_followed_among_other_forks_and_execs_or_the_run_says_otherwise(guest):
    with guest.background("taskset 1 sh -c 'while :; do getppid 1 other; done'"):
        result = guest.profile("-K", "-e", GETPPID, "--", "taskset", 1, "sh", "-c",
                               "for i in $(seq 30); do getppid 2 loop & done; wait")
    doubts = result.stats.get("cannot_know", {})
    assert (result.under("loop"), result.under("other")) == (60, 0) or "threads" in doubts
