"""syscall: and call:/PATH on the host, against what tests/workloads/timed_calls.c does."""
import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support.calls import (check_callers_inside_timed_calls, check_killed_function,
                           check_recursion, endings, measured)
from support.durations import durations_by
from support.program import background, parse_folded, profile, recording, run, workload

CALLS = str(workload("timed_calls"))
HITS = ("--value", "hits")
UNWINDERS = [(), ("--user-unwinder", "dwarf")]


def with_output(*arguments):
    with tempfile.TemporaryFile("w+") as output:
        result = profile(*arguments, stdout=output)
        output.seek(0)
        return result, output.read()


def leaves(result, count=1):
    found = {}
    for stack, weight in result.stacks.items():
        found[stack[-count:]] = found.get(stack[-count:], 0) + weight
    return found


@contextlib.contextmanager
def hung(*scene):
    """A process that is asleep in pause()."""
    with background(CALLS, *scene, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        while ") S " not in Path(f"/proc/{process.pid}/stat").read_text():
            time.sleep(0.01)
        yield process


@pytest.mark.timed
def test_sleeps_add_up_with_their_spread(tmp_path):
    result, output = with_output("-K", "-e", "syscall:clock_nanosleep", "-o", tmp_path / "out.txt",
                                 "--", CALLS, "sleeps")
    own = [length for _, length in measured(output)]
    assert 450_000 <= result.total <= sum(own)
    assert result.total == pytest.approx(sum(own), rel=0.05)
    (row,) = durations_by("stack", (tmp_path / "out.txt").read_text()).values()
    assert row.hits == 25
    assert 50_000 <= row.longest <= max(own) + 1


@pytest.mark.timed
@pytest.mark.parametrize("choice", [("--slower", "40ms"), ("--where", "duration > 40000")])
def test_only_the_slow_calls_are_kept(choice):
    result = profile("-K", "-e", "syscall:clock_nanosleep", *choice, *HITS, "--", CALLS, "sleeps",
                     stdout=subprocess.DEVNULL)
    assert (result.total, result.lost) == (5, 0)


def test_failures_are_split_by_errno():
    """The dynamic linker has failures of its own, which the file's name tells apart."""
    result = profile("-e", "syscall:openat", "--split", "filename,ret", *HITS, "--", CALLS, "opens",
                     1000)
    assert leaves(result, 2)["[filename=/no/such/file]", "[ret=-ENOENT]"] == 1000
    assert result.lost == 0


@pytest.mark.parametrize("where, expected", [
    ("count == 7", 7000), ("arg2 == 7 && ret == 7", 7000), ("count == 7 && ret < 0", 0)])
def test_arguments_and_results_filter_and_weigh(where, expected):
    result = profile("-K", "-e", "syscall:read", "--where", where, "--weight", "ret", "--", CALLS,
                     "reads", 1000)
    assert result.total == expected


def test_a_glob_has_an_event_for_each_call_and_counts_the_exit(tmp_path):
    result = profile("-K", "-e", "syscall:*", *HITS, "-o", tmp_path / "all.pb.gz", "--", CALLS,
                     "reads", 1000)
    calls = durations_by("call", run("report", tmp_path / "all.pb.gz", "--format=table").stdout)
    assert {name: row.hits for name, row in calls.items()} == {
        stack[0]: result.under(stack[0]) for stack in result.stacks}
    assert 1000 <= result.under("syscall:read") < 1010
    assert result.under("syscall:exit_group", "[never returned]") == 1
    assert (result.stats["calls"], result.lost) == ({"never_returned": 1}, 0)


def test_the_strings_of_an_exec_are_never_the_next_programs():
    arguments = ("-K", "-e", "syscall:execve", *HITS, "--split")
    early = profile(*arguments, "filename", "--", "sh", "-c", f"exec {CALLS} opens 0")
    late = profile(*arguments, "filename,ret", "--", "sh", "-c", f"exec {CALLS} opens 0")
    assert leaves(early) == {(f"[filename={CALLS}]",): 1}
    assert leaves(late, 2) == {("[filename=unreadable]", "[ret=0]"): 1}


@pytest.mark.parametrize("unwinder", UNWINDERS)
def test_a_call_that_hung_before_the_run_is_shown(unwinder):
    with hung("hang") as process:
        result = profile("-e", "syscall:*", "--slower", "10s", "-p", process.pid, "-d", "200ms",
                         *unwinder)
    ((stack, weight),) = result.stacks.items()
    assert stack[-1] == "[still running]" and "main" in stack
    assert not unwinder or "hang" in stack
    assert weight >= 200_000
    assert result.stats["calls"] == {"still_running": 1}


def test_a_call_that_began_before_the_run_ends_in_it():
    with hung("hang") as process:
        with recording("-K", "-e", "syscall:*", "--split", "ret", "-p", process.pid,
                       *HITS) as running:
            os.kill(process.pid, 9)
            assert leaves(running.finish()) == {("[ret=-ERESTARTNOHAND]",): 1}


def test_an_open_call_fills_each_window_and_is_one_hit(tmp_path):
    with hung("hang") as process:
        run("-K", "-e", "syscall:*", "-p", process.pid, "--interval", "1s", "-d", "1500ms", "-o",
            tmp_path / "%S.pb.gz")
    windows = sorted(tmp_path.iterdir(), key=lambda path: path.stat().st_mtime_ns)
    assert len(windows) >= 2
    for window in windows:
        folded = run("report", window, "--format", "folded").stdout
        ((stack, weight),) = parse_folded(folded).items()
        assert stack[-1] == "[still running]" and weight > 0
    hits = parse_folded(run("report", *windows, *HITS, "--format", "folded").stdout)
    assert sum(hits.values()) == 1


def test_many_threads_are_in_a_call_at_once():
    result = profile("-K", "-e", "syscall:read", "--where", "count == 1", *HITS, "--", CALLS,
                     "crowd", 1000)
    assert (result.total, result.lost) == (1000, 0)


@pytest.mark.parametrize("unwinder", UNWINDERS)
def test_a_recursive_function_has_the_right_count_and_times(unwinder):
    check_recursion(with_output, CALLS, *unwinder)


@pytest.mark.parametrize("unwinder", UNWINDERS)
def test_a_return_trampoline_is_no_caller(unwinder):
    check_callers_inside_timed_calls(with_output, CALLS, *unwinder)


def test_both_functions_of_a_tail_call_return():
    result = profile("-U", "-e", f"call:{CALLS}:hop_*", "--split", "arg0:s32,ret:s32", *HITS, "--",
                     CALLS, "hop")
    assert endings(result.stacks, "main") == {("main", "hop_first", "[arg0=1]", "[ret=-2]"): 1,
                                              ("main", "hop_last", "[arg0=2]", "[ret=-2]"): 1}


@pytest.mark.parametrize("function, scene, recorded, lost", [
    ("leap", ("leap", 100), 100, {"missed return": 100}),
    ("quit", ("exit",), 0, {"missed return": 1}),
    ("quit", ("exec",), 0, {"missed return": 1}),
    ("descend", ("dive", 70), 64, {"too deep": 6}),
])
def test_every_call_without_a_return_is_counted(function, scene, recorded, lost):
    result = profile("-U", "-e", f"call:{CALLS}:{function}", "--", CALLS, *scene,
                     stdout=subprocess.DEVNULL)
    assert (result.stats["recorded"], result.stats["lost"]) == (recorded, lost)


def test_a_function_that_hangs_is_shown_and_one_that_was_left_is_not():
    with recording("-U", "-e", f"call:{CALLS}:leap", "-e", f"call:{CALLS}:hang", "--comm",
                   "timed_calls", *HITS) as running, hung("leap-and-hang", 1):
        result = running.stop()
    assert endings(result.stacks, "main") == {
        ("main", "leaps", "leap"): 1, ("main", "hang", "[still running]"): 1,
        (f"call:{CALLS}:leap", "[lost: missed return]"): 1}


@pytest.mark.parametrize("signal", ["TERM", "SYS"])
def test_a_function_that_is_killed_keeps_its_time(signal):
    check_killed_function(profile, CALLS, signal)


def test_a_glob_spares_the_functions_that_a_return_probe_breaks():
    result = profile("-U", "-e", f"call:{CALLS}:*", "--", CALLS, "hop")
    assert "left out _start" in result.stderr
    assert result.under("main", "hop_last", "nap") >= 1000


def test_a_go_program_is_refused():
    compiler = Path(subprocess.check_output(["go", "env", "GOROOT"], text=True).strip()) / "bin/go"
    assert "is a Go program" in run("-e", f"call:{compiler}:main.main", "--", "true",
                                    status=2).stderr


@pytest.mark.parametrize("arguments, message", [
    (("-e", "syscall:opneat"), "did you mean 'syscall:openat'?"),
    (("-e", "syscall:sys_enter_read"), "did you mean 'syscall:read'?"),
    (("-e", "syscall:pread"), "did you mean 'syscall:pread64'?"),
    (("-e", "syscall:read,write"), "did you mean 'syscall:write'?"),
    (("-e", "syscall"), "did you mean 'syscall:GLOB'?"),
    (("-e", "syscalls:read"), "'syscall:read' gives a call's time"),
    (("-e", "syscall:read", "--where", "duration > 1ms"), "a plain number of microseconds"),
    (("--during", "syscall:read", "--split", "ret"), "those of --during are only for --where"),
    (("-e", f"uprobe:{CALLS}:main", "--split", "ret"), f"'call:{CALLS}:main' has"),
    (("-e", "syscall:zz*"), "no system call matches"),
    (("-e", "syscall:close", "--where", "arg1 == 0"), "arg0"),
    (("-e", f"call:{CALLS}:decsend"), "descend"),
    (("-e", f"call:{CALLS}:_start"), "would break the program"),
    (("-K", "-e", f"call:{CALLS}:main"), "leave out --kernel-only"),
    (("-e", "kretprobe:vfs_read"), "'call:vfs_read'"),
])
def test_mistakes_are_explained(arguments, message):
    assert message in run(*arguments, "--", "true", status=2).stderr


def test_calls_are_listed_with_their_fields():
    assert run("list", "syscall:close").stdout.split() == [
        "syscall:close", "system", "call", "ret:s64", "duration:u64", "fd:u32", "arg0:u32"]
    assert run("list", "fdatasync").stdout.startswith("syscall:fdatasync ")
    assert run("list", f"call:{CALLS}:hop*").stdout.split() == [
        f"call:{CALLS}:hop_first", f"call:{CALLS}:hop_last"]
