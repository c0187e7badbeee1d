"""The wait for a CPU, apart from the sleep before it."""
import contextlib
import os

import pytest

from support.program import background, profile, workload
from support.waits import RUN_QUEUE, SECOND, near

pytestmark = pytest.mark.timed

ON_ONE_CPU = ("taskset", "-c", max(os.sched_getaffinity(0)))


@pytest.fixture(autouse=True)
def busy_cpu():
    with contextlib.ExitStack() as spinners:
        for _ in range(2):
            spinners.enter_context(background(*ON_ONE_CPU, workload("waits"), "spinner", 60_000))
        yield


def profile_mixed(tmp_path, milliseconds, *options):
    """Gives the profile, the thread's lifetime, and the kernel's count of its run queue time."""
    with open(tmp_path / "times", "w+") as times:
        result = profile("-K", "-e", "off-cpu", *options, "--", *ON_ONE_CPU, "nice", "-n", 5,
                         workload("waits"), "mixed", milliseconds, stdout=times)
        times.seek(0)
        return result, *map(int, times.read().split())


def test_running_blocked_and_queued_add_up_to_the_lifetime(tmp_path):
    result, lived, queued = profile_mixed(tmp_path, 2000, "-e", "cpu", "-F", 999)
    assert queued > lived / 10 and near(result.under("mixed", RUN_QUEUE), queued)
    assert result.under("mixed", "do_nanosleep") > result.under("mixed", "do_nanosleep", RUN_QUEUE)
    assert result.under("mixed", "cpu") > 0
    assert near(result.under("mixed"), lived, 0.03)


def test_runnable_keeps_exactly_the_waits_for_a_cpu(tmp_path):
    result, _, queued = profile_mixed(tmp_path, 1000, "--state", "R", "--wakers")
    assert near(result.under("mixed"), queued)
    assert all(stack[-2] == RUN_QUEUE and stack[-1].startswith("[behind ")
               for stack in result.stacks)
    assert result.under("mixed", "do_nanosleep", "[behind spinner]") > 0


def test_other_states_leave_the_run_queue_out(tmp_path):
    result, lived, queued = profile_mixed(tmp_path, 500, "--state", "S")
    assert result.under(RUN_QUEUE) == 0
    assert 0 < result.under("mixed") < lived - queued


def test_a_new_thread_waits_for_its_first_cpu():
    result = profile("-K", "-e", "off-cpu", "--split", "pid", "--value", "hits", "--", *ON_ONE_CPU,
                     "sh", "-c", "for i in 1 2 3 4 5; do : & done; wait")
    assert [hits for stack, hits in result.stacks.items() if stack[1:] == (RUN_QUEUE,)] == [1] * 5


def test_a_thread_that_is_starved_from_before_the_run_until_after_it():
    # With a rival in its own session, since the scheduler may share a CPU out by session first.
    with background(*ON_ONE_CPU, "sh", "-c",
                    "$0 spinner 60000 & exec chrt --idle 0 $0 spinner 60000",
                    workload("waits")) as starved:
        result = profile("-K", "-e", "off-cpu", "-p", starved.pid, "-d", 1)
    assert near(result.under(RUN_QUEUE), SECOND)
