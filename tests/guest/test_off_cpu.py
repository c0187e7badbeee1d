"""Off-CPU time where a kernel's locks, allocator or return addresses are unusual."""
import contextlib

import pytest

pytestmark = pytest.mark.timed

REAL_TIME = pytest.mark.guests("real-time")
LEVELS = 10


@contextlib.contextmanager
def sleeping(guest, *arguments):
    with guest.background(f"exec sleep_deep {' '.join(map(str, arguments))}") as job:
        guest.run(f"until grep -qE 'pause|ppoll' /proc/{job.pid}/stack; do sleep 0.05; done")
        yield job.pid


def stack_of_early_sleep(guest, *arguments):
    with sleeping(guest, *arguments) as pid:
        (stack,) = guest.profile("-U", "-e", "off-cpu", "-p", pid, "-d", 0.2).stacks
    return stack


@pytest.mark.guests("x86_64-6.12", "arm64-6.12")
def test_a_thread_asleep_at_the_start_has_its_user_frames(guest):
    stack = stack_of_early_sleep(guest, LEVELS)
    # The C library may keep no frame pointer, which hides its caller.
    assert stack.count("descend") in (LEVELS - 1, LEVELS), stack
    assert "main" in stack and "[truncated]" not in stack


@pytest.mark.guests("x86_64-6.12", "arm64-6.12")
def test_a_stack_that_cannot_be_read_to_its_end_is_marked(guest):
    stack = stack_of_early_sleep(guest, LEVELS, "cut")
    assert stack[1] == "[truncated]" and "descend" in stack and "main" not in stack, stack


@contextlib.contextmanager
def hung(guest, how):
    with guest.modules("fuse"), guest.background(f"exec hung_memory {how}") as job:
        job.wait_for("hung")
        try:
            yield job.pid
        finally:
            job.kill()
            guest.run("while grep -q hung_memory /proc/[0-9]*/comm; do sleep 0.1; done; sleep 0.2")


@pytest.mark.guests("x86_64-6.1")
@pytest.mark.parametrize("how, truncated", [
    ("page", {"on_stuck_page"}),
    ("lock", {"hung_memory", "on_stuck_page", "bystander", "reader", "mapper"})])
def test_memory_that_hangs_costs_only_its_own_stacks(guest, how, truncated):
    with hung(guest, how) as pid, sleeping(guest, LEVELS) as healthy:
        result = guest.profile("-e", "off-cpu", "-p", f"{pid},{healthy}", "-d", 2)
    assert {stack[0] for stack in result.stacks if "[truncated]" in stack} == truncated
    assert result.under("sleep_deep", "main", "descend") >= 1_900_000
    assert all(result.under(name) >= 1_900_000 for name in {"bystander", *truncated})


@REAL_TIME
def test_waits_for_a_spinlock_are_uninterruptible(guest):
    """A waiter sleeps only if the holder has been preempted, which the second loop does."""
    loop = "taskset 1 timeout 3 sh -c 'while :; do {} : >lock-test; done'"
    script = (f"mkfifo silent; exec <>silent; {loop.format('')} & "
              f"{loop.format('read -t 0.002;')}; wait; rm silent lock-test")

    def lock_waits(state):
        result = guest.profile("-K", "-e", "off-cpu", "--state", state, "--", "sh", "-c", script)
        return result.under("schedule_rtlock")

    assert lock_waits("D") > 0
    assert lock_waits("T") == 0


@pytest.mark.guests("x86_64-6.12")
def test_no_sleeper_is_refused_room(guest):
    sleepers = "for i in $(seq 150); do sleep 600 & done; echo started; wait"
    with guest.background(sleepers) as early:
        early.wait_for("started")
        with guest.recording("-K", "-e", "off-cpu", "--state", "S,D,I", "--split",
                             "tid") as running:
            with guest.background(sleepers) as late:
                late.wait_for("started")
                guest.run("until [ $(grep -l nanosleep /proc/[0-9]*/stack | wc -l) -ge 300 ]; "
                          "do sleep 0.1; done")
                result = running.stop()
    assert result.lost == 0
    assert len({stack[0] for stack in result.stacks if "hrtimer_nanosleep" in stack}) >= 300


@pytest.mark.guests("x86_64", "aarch64", "powerpc64le")
def test_a_wait_from_before_the_run_has_the_stack_of_one_during_it(guest):
    with guest.background("exec sleep 600") as early, \
            guest.background("while :; do sleep 0.2; done"):
        result = guest.profile("-K", "-e", "off-cpu", "--state", "S", "--comm", "sleep", "--split",
                               "pid", "-d", 1)
    before, during = ({stack[1:] for stack in result.stacks
                       if (stack[0] == f"sleep-{early.pid}") == is_early
                       and "do_nanosleep" in stack}
                      for is_early in (True, False))
    assert len(before) == 1 and before == during, result.stacks


@pytest.mark.guests("x86_64-6.1", "arm64-6.12")
def test_waits_by_dwarf(guest):
    with guest.recording("-U", "-e", "off-cpu", "--user-unwinder", "dwarf", "--comm",
                         "cond_waits") as running, \
            guest.background("exec cond_waits 3 100 linger") as job:
        job.wait_for("\n")
        guest.run("sleep 0.3")
        result = running.stop()
    brief, long = map(int, job.output.split())
    # The program's own measure includes its time on a CPU, which is long under emulation.
    assert 0.95 * 300_000 <= result.under("main", "wait_briefly") <= brief
    assert 0.95 * 900_000 <= result.under("main", "wait_long") <= long
    assert result.under("main", "wait_for_ever") >= 250_000
