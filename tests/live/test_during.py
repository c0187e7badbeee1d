"""--during: only what happens inside chosen calls."""
import json
import subprocess
import time

import pytest

from support.during import GETPPID, IN_REQUEST, REQUESTS, calls_of, serve
from support.durations import durations_by
from support.program import background, parse_folded, profile, recording, run, workload
from support.user_programs import build
from support.waits import RUN_QUEUE, near, wakers_of, woken_by

FAILED = (*IN_REQUEST, "--where", "ret == 1")


@pytest.mark.timed
def test_only_the_slow_requests_have_samples():
    result, lengths = serve("x5 [ s100 ]0 x500 [ f1 ]0 f100", "-F", 999, *IN_REQUEST,
                            "--slower", "50ms")
    slow = [length for length in lengths if length > 50_000]
    assert near(result.under("slow_path"), 500, 0.1)
    # On a busy machine, a fast request can wait for a CPU until it is slow.
    assert result.under("fast_path") <= 3 * (len(slow) - 5)
    assert calls_of(result) == (len(slow), 505)
    assert near(result.stats["during"]["kept_ns"], 1000 * sum(slow))
    assert near(result.stats["during"]["ns"], 1000 * sum(lengths), 0.15)
    assert f"kept {len(slow)} of 505 calls" in result.stderr


def test_without_a_condition_every_call_counts_and_nothing_else():
    result, _ = serve("p1 x10 [ p10 ]0 p1000 [ [ p10000 ]0 ]0 p1", *GETPPID, *IN_REQUEST)
    assert result.total == result.stats["seen"] == 10100 and calls_of(result) == (12, 12)


@pytest.mark.parametrize("steps, hits, calls", [
    ("x50 [ p3 ]1 x50 [ p100 ]0 [ p100000 ]1", 100150, (51, 101)),
    ("t20 x100 [ d5 [ p1 ]0 ]1 t20 x100 [ d5 ]0", 12000, (2000, 6000)),
    ("[ p1 [ p2 ]1 p4 [ p8 ]0 ]0 [ p16 [ p32 ]1 p64 [ p128 ]0 ]1 "
     "[ p256 x3 [ p512 [ p1024 ]1 p2048 [ p4096 ]0 ]1 [ p8192 ]0 ]0",
     2 + 240 + 3 * 7680, (9, 17)),
])
def test_a_hit_is_kept_once_if_any_call_around_it_is(steps, hits, calls):
    result, _ = serve(steps, *GETPPID, *FAILED)
    assert (result.total, result.lost, calls_of(result)) == (hits, 0, calls)


@pytest.mark.timed
def test_the_time_of_nested_calls_counts_once():
    result, lengths = serve("[ [ [ w100 ]1 w50 ]1 ]1 [ w100 [ [ w100 ]1 ]1 ]0", *GETPPID, *FAILED)
    assert near(result.stats["during"]["ns"], 1000 * sum(lengths))
    assert 100_000 <= result.stats["during"]["kept_ns"] / 1000 - lengths[0] + 5000 < lengths[1]


def test_an_argument_chooses_at_the_entry():
    result = profile("-e", "timer:hrtimer_start", "--during",
                     "syscall:clock_nanosleep,syscall:read", "--where", "arg0 == 0", "--",
                     "sh", "-c", f"exec {REQUESTS} x7 w1 r3 </dev/zero")
    assert result.under("do_nanosleep") >= 7 and calls_of(result)[0] == 10 < calls_of(result)[1]


def test_counters_and_calls_inside_calls():
    result, _ = serve("x3 [ m100 p10 ]1 x3 [ m1000 p100 ]0 m1000 p1", "-e",
                      "page-faults,syscall:getppid", "--value", "hits", *FAILED)
    assert 300 <= result.under("page-faults", "fault") + result.lost <= 305
    assert result.under("syscall:getppid") == 30


def test_clock_samples_that_interrupt_our_programs_leave_the_counts_exact():
    result, _ = serve("t2 x5000 [ d3 ]1 t2 x5000 [ d3 ]0", "-e", "cpu", "-F", 10000, "-e",
                      "raw_syscalls:sys_enter", *FAILED)
    assert result.under("raw_syscalls:sys_enter", "descend") == 30000
    assert result.under("cpu") and calls_of(result) == (10000, 20000)


@pytest.mark.timed
def test_cpu_and_waits_add_up_to_the_time_of_the_calls(tmp_path):
    result, lengths = serve("x20 [ x3 w2 s10 ]1 x20 [ w2 f2 ]0 w100", "-F", 999, "-e", "cpu", "-e",
                            "off-cpu", "--wakers", *FAILED, "-o", tmp_path / "table.txt")
    assert near(result.total, sum(lengths[:20]), 0.1)
    assert result.under(RUN_QUEUE) and not result.under("fast_path")
    assert woken_by(wakers_of(result, "do_nanosleep"), "[timer]") >= 100_000
    row = durations_by("function", (tmp_path / "table.txt").read_text())["do_nanosleep"]
    assert row.hits >= 60


@pytest.mark.timed
def test_a_slow_system_call_shows_its_waker():
    with background(workload("waits"), "producer", 100, stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE) as producer:
        result = profile("-e", "off-cpu", "--wakers", "--during", "syscall:read", "--slower",
                         "50ms", "--", workload("waits"), "consumer", 3, stdin=producer.stdout,
                         stdout=producer.stdin)
    assert near(woken_by(wakers_of(result), "producer"), result.stats["during"]["kept_ns"] / 1000,
                0.2)
    assert calls_of(result)[0] == 3


def test_lock_waits():
    result = profile("-e", "lock-wait", "--during", "syscall:munmap", "--where", "ret == 0", "--",
                     workload("map_and_unmap"), 500)
    assert result.under("munmap") == result.total and calls_of(result)[0] >= 2000


@pytest.mark.parametrize("spec", ["syscall:getppid", IN_REQUEST[1]])
def test_a_call_is_inside_itself(spec):
    result, _ = serve("x10 [ p1 ]1", "-e", spec, "--during", spec, "--where", "ret > 0", "--value",
                      "hits")
    assert result.total == 10


def test_calls_of_two_kinds():
    result, _ = serve("[ w1 m1 ]0 w1 m1", "-e", "raw_syscalls:sys_enter", "--where", "ret == 0",
                      "--during", f"syscall:clock_nanosleep,{IN_REQUEST[1]}")
    assert result.under("request", "syscall") == result.under("mmap") == result.under("munmap") == 1
    assert calls_of(result) == (3, 3)


def test_a_full_hold_is_a_loss_only_in_a_call_that_is_kept():
    result, _ = serve("[ d20000 ]0 [ d100 ]1 [ d10000 ]1 [ d100 ]1", *GETPPID, *FAILED)
    assert result.stats["seen"] == result.total == 10200
    assert 1000 < result.stats["recorded"] < 10000 and "call too large" in result.stats["lost"]
    assert "a shorter --slower" in result.stderr


def test_a_call_that_is_slow_already_needs_no_hold():
    result, _ = serve("[ p5 w30 d20000 ]0", *GETPPID, *IN_REQUEST, "--slower", "20ms")
    assert (result.total, result.lost) == (20005, 0)


@pytest.mark.parametrize("options, loses", [([], False), (["--map-size", "64k"], True)])
def test_many_threads_hold_at_once(options, loses):
    result, _ = serve("t200 [ d10 w300 ]1", *GETPPID, *FAILED, *options)
    assert result.stats["seen"] == 2000 and ("call too large" in result.stats["lost"]) == loses


def until_here(process):
    assert process.stdout.readline() == "here\n"


@pytest.mark.timed
@pytest.mark.parametrize("condition", [["--slower", "100ms"], ["--where", "duration > 100000"]])
def test_a_call_that_hangs_is_kept(condition):
    with background(REQUESTS, *"r1 [ p7 say w600000 ]0".split(), stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE, text=True) as server:
        with recording(*GETPPID, "-e", "off-cpu", *IN_REQUEST, *condition, "-p",
                       server.pid) as running:
            print(file=server.stdin, flush=True)
            until_here(server)
            time.sleep(0.3)
            result = running.stop()
    assert result.under(GETPPID[1]) == 7 and result.under("do_nanosleep") >= 290_000
    assert not result.under("__x64_sys_read")
    assert calls_of(result) == (1, 1) and "(1 still open at the end)" in result.stderr


def test_an_open_call_that_is_not_slow_yet_is_left_out():
    with background(REQUESTS, *"r1 [ p7 say w600000 ]0".split(), stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE, text=True) as server:
        with recording(*GETPPID, "-e", "off-cpu", *IN_REQUEST, "--slower", "5m", "-p",
                       server.pid) as running:
            print(file=server.stdin, flush=True)
            until_here(server)
            result = running.stop()
    assert result.stats["seen"] == 0 and calls_of(result) == (0, 1)


@pytest.mark.timed
def test_a_system_call_that_hung_before_the_run():
    with background(REQUESTS, "say", "w600000", stdout=subprocess.PIPE, text=True) as hung, \
            background(REQUESTS, "r1", stdin=subprocess.PIPE) as other:
        until_here(hung)
        result = profile("-e", "off-cpu", "--during", "syscall:clock_nanosleep", "--slower",
                         "10ms", "-p", f"{hung.pid},{other.pid}", "-d", 0.3)
    assert result.under("do_nanosleep") == result.total >= 280_000 and calls_of(result) == (1, 1)


@pytest.mark.timed
@pytest.mark.parametrize("condition, least_windows", [(["--slower", "300ms"], 3),
                                                      (["--where", "ret == 1"], 1)])
def test_windows_add_up(tmp_path, condition, least_windows):
    done = run(*GETPPID, "-e", "off-cpu", *IN_REQUEST, *condition, "--interval", "200ms", "-o",
               tmp_path / "%s.pb.gz", "--", REQUESTS, *"[ p3 w1000 p4 ]1 [ p100 ]0".split())
    windows = sorted(tmp_path.glob("*.pb.gz"))
    filled = [path for path in windows
              if "do_nanosleep" in run("report", path, "--format", "folded").stdout]
    assert len(filled) >= least_windows
    stacks = parse_folded(run("report", *windows, "--stats", tmp_path / "stats", "--format",
                              "folded").stdout)
    length = int(done.stdout.split()[0])
    assert sum(count for stack, count in stacks.items() if stack[0] == GETPPID[1]) == 7
    assert near(sum(stacks.values()), length)
    during = json.loads((tmp_path / "stats").read_text())["during"]
    assert (during["kept"], during["calls"]) == (1, 2) and near(during["kept_ns"], 1000 * length)


def test_a_thread_that_exits_inside_a_system_call():
    result, _ = serve("x3 t1 exit", "-e", "sched:sched_process_exit", "-e", "cpu", "--during",
                      "syscall:exit", "--where", "arg0 == 0")
    assert calls_of(result) == (3, 3) and result.under("sched:sched_process_exit") == 3


def test_a_call_that_never_returns_is_reported():
    result, _ = serve("x3 t1 [ p1 exit ]1 x2 [ p1 jump ]1 [ p10 ]1", *GETPPID, *FAILED)
    assert result.total == 10 and result.stats["during"]["missed"] == 5
    assert "no loss counted" in result.stderr


def test_what_follows_a_jump_is_not_inside():
    result, _ = serve("[ p1 w5 p2 jump ]0 w5 p100 d1000 [ p4 w5 ]0", *GETPPID, *IN_REQUEST)
    assert result.total == 7


def test_held_stacks_keep_the_names_and_the_dwarf_frames_of_when_they_were_taken(tmp_path):
    flag = "-fomit-frame-pointer"
    libraries = [build(tmp_path / f"{name}.so", "-shared", "-fPIC", f"-Dwork={name}", flag,
                       source="user/plugin.c") for name in ("first", "other")]
    program = build(tmp_path / "main", flag, source="user/swap_plugin.c")
    # Long enough for the history of its first second to be dropped.
    result = profile("-U", "-F", 499, "--user-unwinder", "dwarf", "--during",
                     f"call:{program}:request", "--where", "ret == 0", "--", program, *libraries, 6)
    assert result.under("plugin", "first") > 30 and not result.under("other"), result.stacks
    assert not result.stats["dwarf_fallbacks"]


def test_dwarf_for_held_waits():
    result, _ = serve("x3 [ w5 ]1 [ w5 ]0", "-e", "off-cpu", "--state", "S", "--user-unwinder",
                      "dwarf", "--value", "hits", *FAILED)
    assert result.under("main", "syscall") == result.total == 3


def test_profiles_of_different_calls_merge_with_a_warning(tmp_path):
    for name, slower in (("a", "1us"), ("b", "2us")):
        run(*GETPPID, *IN_REQUEST, "--slower", slower, "-o", tmp_path / f"{name}.pb.gz", "--",
            REQUESTS, *"[ p9 ]0".split())
    merged = run("report", tmp_path / "a.pb.gz", tmp_path / "b.pb.gz", "--format", "table")
    assert "different options" in merged.stderr and "--slower 2us" in merged.stderr
    assert "kept 2 of 2 calls" in merged.stdout


@pytest.mark.parametrize("options, message", [
    (["--during", "cpu"], "'cpu' is not a call"),
    (["--during", "kprobe:vfs_read"], "is not a call"),
    (["--during", "syscall:fsyncc"], "fsync"),
    (["--during", "syscall:read", "--during", "syscall:write"], "commas"),
    (["--during", "syscall:read", "--where", "nothing == 1"], "nothing"),
    (["--during", "syscall:read", "--split", "ret"], "no fields"),
])
def test_refusals(options, message):
    assert message in run(*options, "-d", 1, status=None).stderr
