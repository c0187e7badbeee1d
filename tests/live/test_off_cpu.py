"""Time spent off the CPU."""
import time
from pathlib import Path

import pytest

from support.program import background, profile, workload
from support.waits import SECOND, near

pytestmark = pytest.mark.timed


def wait_until_asleep(pid):
    while "nanosleep" not in Path(f"/proc/{pid}/stack").read_text():
        time.sleep(0.01)


def test_a_sleep_of_one_second():
    result = profile("-e", "off-cpu", "--", "sleep", 1)
    assert near(result.under("sleep", "do_nanosleep", "__schedule"), SECOND)


def test_a_sleep_that_began_before_the_run_and_outlasts_it():
    with background(workload("requests"), "w60000") as sleeper:
        wait_until_asleep(sleeper.pid)
        result = profile("-e", "off-cpu", "-p", sleeper.pid, "-d", 1, "--min-block", 5)
    assert near(result.total, SECOND)
    assert result.under("requests", "main", "syscall", "hrtimer_nanosleep") == result.total


def test_a_sleep_that_outlasts_the_run():
    result = profile("-e", "off-cpu", "-K", "-d", 1, "--", "sleep", 60)
    assert near(result.total, SECOND)


def test_minimum_duration():
    result = profile("-e", "off-cpu", "-K", "--min-block", "800ms", "--comm", "sleep", "--",
                     "sh", "-c", "sleep 0.1; sleep 1; sleep 0.1")
    assert result.stats["recorded"] == 1
    assert near(result.total, SECOND)


def test_state_filter():
    # A vfork parent waits uninterruptibly, and sleep(1) does not.
    script = ["sh", "-c", "sleep 0.1; sleep 0.1; :"]
    blocked = profile("-e", "off-cpu", "-K", "--state", "D", "--", *script)
    asleep = profile("-e", "off-cpu", "-K", "--state", "sleeping", "--", *script)
    assert blocked.under("do_nanosleep") == 0 < blocked.under("kernel_clone")
    assert asleep.under("do_nanosleep") > SECOND / 10 and asleep.under("kernel_clone") == 0


def test_with_the_clock_it_adds_up_to_wall_time():
    result = profile("-e", "cpu", "-e", "off-cpu", "-F", 999, "-K", "-d", 1, "--",
                     "sh", "-c", f"sleep 0.5; exec {workload('read_urandom')} 60")
    thread = sum(result.under(name) for name in ("sh", "read_urandom"))
    assert near(thread + result.stats["late_ticks"] * 1001, SECOND, 0.1)
    assert result.under("cpu", "vfs_read") > 0 and result.under("off-cpu", "do_wait") > SECOND / 3


def test_a_wait_from_before_the_run_has_the_stack_of_one_during_it():
    (during,) = [stack for stack in profile("-e", "off-cpu", "--state", "S", "--", "sleep",
                                            0.1).stacks if "do_nanosleep" in stack]
    with background("sleep", 60) as sleeper:
        wait_until_asleep(sleeper.pid)
        (before,) = profile("-e", "off-cpu", "-p", sleeper.pid, "-d", 0.1).stacks
    assert before == during


@pytest.mark.parametrize("options", [(), ("--wakers",), ("--show-module", "--show-offset")])
def test_the_table_ranks_a_wait_by_its_blocking_call(tmp_path, options):
    profile("-e", "off-cpu", *options, "-o", tmp_path / "waits.txt", "--", "sleep", 0.5)
    first = (tmp_path / "waits.txt").read_text().split("FUNCTION\n")[1].splitlines()[0].split()
    assert "do_nanosleep" in first[4] and float(first[0].rstrip("%")) > 75
