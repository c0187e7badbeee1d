"""--where and --weight, in this kernel."""
import re
import subprocess

import pytest

from bench.process import with_tracefs
from support.program import PROGRAM, TIMEOUT, profile, run, workload

CALLS = workload("known_calls")
WRITE, OPENAT = "syscalls:sys_enter_write", "syscalls:sys_enter_openat"
BYTES_TO_FD_9 = sum(range(1, 101))


@pytest.mark.parametrize("event, options, expected", [
    (WRITE, ["--where", "fd == 9", "--weight", "count"], BYTES_TO_FD_9),
    (WRITE, ["--where", "fd == 9 && !(count > 10 || count & 1) || fd == 8"], 5 + 100),
    (WRITE, ["--where", " || ".join(f"count == {n}" for n in range(69, 101))], 32),
    (WRITE, ["--where", "common_pid > 0"], 200),
    (OPENAT, ["--where", 'filename == "/no/such/file-3" && dfd == -100'], 10),
    (OPENAT, ["--where", 'filename ~ "/no/such/*"'], 100),
    (OPENAT, ["--where", 'filename == "/no/such/file-"'], 0),
    ("syscalls:sys_exit_readv", ["--where", "ret < 0"], 100),
    ("syscalls:sys_exit_readv", ["--weight", "ret"], 500),
    ("sched:sched_process_exit", ["--where", "comm == known_calls"], 1),
    ("sched:sched_process_exit", ["--where", "comm == known_call"], 0),
])
def test_counts_are_exact(event, options, expected):
    result = profile("-K", "-e", event, *options, "--", CALLS)
    assert (result.total, result.lost) == (expected, 0)
    assert all(result.stacks.values())


def test_a_string_of_variable_length():
    result = profile("-K", "-e", "sched:sched_process_exec", "--where", f'filename == "{CALLS}"',
                     "--", "sh", "-c", f"{CALLS}; /bin/true; {CALLS}; true")
    assert result.total == 2


def test_an_unreadable_string_is_reported():
    result = profile("-K", "-e", "syscalls:sys_enter_chdir", "--where", 'filename == "/"', "--",
                     CALLS)
    assert result.total == 0
    assert "could not read a string of syscalls:sys_enter_chdir" in result.stderr


def test_perf_stat_still_sees_every_event(tmp_path):
    counts = tmp_path / "counts"
    done = subprocess.run(
        with_tracefs([PROGRAM, "-K", "-e", WRITE, "--where", "fd == 9", "--weight", "count", "--",
                      "perf", "stat", "-x,", "-o", counts, "-e", WRITE, CALLS]),
        capture_output=True, text=True, timeout=TIMEOUT, check=True)
    ours = [line for line in done.stdout.splitlines() if line.startswith("known_calls;")]
    assert sum(int(line.rpartition(" ")[2]) for line in ours) == BYTES_TO_FD_9
    assert re.search(r"^200,,syscalls:sys_enter_write,", counts.read_text(), re.M)


def test_a_glob_leaves_out_tracepoints_without_the_field():
    result = profile("-K", "-e", "syscalls:sys_*_write", "--where", "fd == 8", "--", CALLS)
    assert result.total == 100
    assert re.search("left out 1 of the 2 .*: syscalls:sys_exit_write", result.stderr)


def test_other_events_are_not_filtered():
    result = profile("-K", "-e", f"{WRITE},minor-faults", "--period", 1, "--where", "fd == 8",
                     "--", CALLS)
    assert result.under(WRITE) == 100
    assert result.under("minor-faults") > 0


@pytest.mark.parametrize("options, message", [
    (["-e", WRITE, "--where", "fdd == 9"],
     "did you mean 'fd'? Its fields are: fd, buf, count, common_pid"),
    (["-e", WRITE, "--weight", "bytes"], "no field 'bytes'; its fields are: fd, buf, count"),
    (["-e", WRITE, "--where", "fd = 9"], "at column 4 ('= 9'): write '=='"),
    (["-e", "syscalls:sys_exit_*", "--where", "fd == 9"], "has no field 'fd'"),
    (["--where", "fd == 9"], "add -e CATEGORY:NAME"),
])
def test_mistakes_get_one_line(options, message):
    (line,) = run("-d", 1, *options, status=2).stderr.splitlines()
    assert message in line
