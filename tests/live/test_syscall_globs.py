"""Globs that match many system calls."""
import subprocess
import time

import pytest

from support.program import PROGRAM, TIMEOUT, profile, workload

EVERY_ENTRY = "syscalls:sys_enter_*"


@pytest.mark.timed
def test_every_system_call_is_counted_in_under_two_seconds():
    start = time.monotonic()
    result = profile("-e", EVERY_ENTRY, "--", workload("getppid"), 12345)
    assert time.monotonic() - start < 2
    assert (result.under("syscalls:sys_enter_getppid"), result.lost) == (12345, 0)
    assert "take a while" not in result.stderr


def test_the_events_add_up_to_the_raw_tracepoints():
    result = profile("-K", "-e", "syscalls:*", "-e", "raw_syscalls:*", "--",
                     workload("known_calls"))
    for direction in "enter", "exit":
        assert result.under(f"syscalls:sys_{direction}_readv") == 200
        assert result.under(f"raw_syscalls:sys_{direction}") == sum(
            count for stack, count in result.stacks.items()
            if stack[0].startswith(f"syscalls:sys_{direction}_"))


def test_fields_are_those_of_each_call():
    result = profile("-K", "-e", EVERY_ENTRY, "--where", "fd == 9", "--weight", "count", "--",
                     workload("known_calls"))
    assert result.total == result.under("syscalls:sys_enter_write") == sum(range(1, 101))
    result = profile("-K", "-e", "syscalls:sys_exit_*", "--where", "ret == -9", "--",
                     workload("known_calls"))
    assert result.total == result.under("syscalls:sys_exit_readv") == 100


@pytest.mark.timed
def test_a_reader_does_not_wait_for_tracepoints_to_be_removed():
    # --where keeps them from being raw, and so makes each take a grace period.
    with subprocess.Popen([PROGRAM, "-K", "-e", "sched:sched_process_*,signal:*,task:*", "--where",
                           "common_pid > 0", "--", "true"], stdout=subprocess.PIPE) as process:
        assert process.stdout and b"sched_process_exit" in process.stdout.read()
        ended = time.monotonic()
        assert process.wait(TIMEOUT) == 0
        assert time.monotonic() - ended > 0.05
