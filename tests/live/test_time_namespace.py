"""A profiler whose clocks are not the kernel's."""
import subprocess
import time

import pytest

from support.program import PROGRAM, TIMEOUT, background, parse_folded, workload

pytestmark = pytest.mark.timed

# A clock cannot be set back past 0.
OFFSETS = pytest.mark.parametrize("offset", [100_000, -int(time.monotonic() / 2)],
                                  ids=["ahead", "behind"])


def shifted(offset, *arguments):
    command = ["unshare", "--time", f"--monotonic={offset}", f"--boottime={offset}", "--fork",
               PROGRAM, *arguments]
    return parse_folded(subprocess.check_output([*map(str, command)], text=True, timeout=TIMEOUT))


@OFFSETS
def test_a_wait_that_began_before_the_run(offset):
    with background("sleep", 60) as sleeper:
        stacks = shifted(offset, "-K", "-e", "off-cpu", "-p", sleeper.pid, "-d", 1)
    assert 900_000 < sum(stacks.values()) < 1_500_000


@OFFSETS
def test_programs_are_named_after_their_history_is_trimmed(offset):
    stacks = shifted(offset, "-U", "-e", "syscalls:sys_enter_getppid", "--", "sh", "-c",
                     "sleep 2.2; $0 5 early; exec $0 7 late", workload("getppid"))
    assert sum(count for stack, count in stacks.items()
               if stack[0] in ("early", "late") and stack[-1] == "syscall") == 12
