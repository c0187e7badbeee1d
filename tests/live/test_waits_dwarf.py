"""--user-unwinder dwarf for waits and probes, on code without frame pointers."""
import signal
import subprocess
import time

import pytest

from support.program import background, parse_folded, profile, recording, run, workload

pytestmark = pytest.mark.timed

DWARF = ("--user-unwinder", "dwarf")
WAITS = workload("cond_waits")
SECOND = 1_000_000


def profile_rounds(tmp_path, *options, rounds=5, milliseconds=30):
    """With the program's own measure of its brief and its long waits."""
    with open(tmp_path / "times", "w", encoding="ascii") as times:
        result = profile(*options, "--", WAITS, rounds, milliseconds, stdout=times)
    return result, *map(int, (tmp_path / "times").read_text().split())


@pytest.fixture(name="lingering")
def lingering_program():
    with background(WAITS, 0, 0, "linger", stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        time.sleep(0.1)
        yield program.pid


@pytest.mark.parametrize("options", [(), ("-U",), ("--wakers",)])
def test_each_wait_has_its_own_callers_and_time(tmp_path, options):
    result, brief, long = profile_rounds(tmp_path, "-e", "off-cpu", *DWARF, *options)
    assert result.under("main", "wait_briefly") == pytest.approx(brief, rel=0.05)
    assert result.under("main", "wait_long") == pytest.approx(long, rel=0.05)
    assert result.under("main", "wait_long", "pthread_cond_wait") >= 5 * 90_000 * 0.9
    assert result.lost == 0


def test_only_the_waits_that_are_kept(tmp_path):
    result, _, long = profile_rounds(tmp_path, "-e", "off-cpu", "--min-block", "200ms", *DWARF,
                                     rounds=2, milliseconds=80)
    assert result.under("main", "wait_long") == pytest.approx(long, rel=0.15)
    assert result.under("wait_briefly") == result.stats["dwarf_fallbacks"] == 0


def test_a_wait_from_before_the_run_is_whole_in_every_window(tmp_path, lingering):
    run("-e", "off-cpu", *DWARF, "-p", lingering, "--interval", 1, "-d", 3, "-o",
        tmp_path / "%s.folded")
    windows = [parse_folded(path.read_text()) for path in sorted(tmp_path.iterdir())][:3]
    assert len(windows) == 3
    for stacks in windows:
        (stack,) = [stack for stack in stacks if stack[0] == "cond_waits"]
        assert {"main", "wait_for_ever", "pthread_cond_wait"} <= set(stack)
        assert stacks[stack] > SECOND / 2


def test_more_sleepers_than_the_ring_holds():
    script = ("import threading, time\n"
              "for _ in range(1000): threading.Thread(target=time.sleep, args=(60,)).start()\n"
              "print(flush=True)")
    with background("python3", "-c", script, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        result = profile("-U", "-e", "off-cpu", *DWARF, "-p", program.pid, "-d", 0.3)
    assert result.stats["recorded"] > 1000 and result.stats["dwarf_fallbacks"] == 0


def test_a_tracepoint(tmp_path):
    result, *_ = profile_rounds(tmp_path, "-e", "syscalls:sys_enter_write", *DWARF, rounds=1)
    assert result.under("main", "fflush") + result.under("main", "_IO_fflush") == result.total == 1


def test_a_lock_wait():
    result = profile("-e", "lock-wait", "--slower", "20ms", *DWARF, "--", workload("hold_mutex"),
                     3, 50, stdout=subprocess.DEVNULL)
    waits = [stack for stack in result.stacks if "pipe_ioctl" in stack]
    assert waits and all({"start_thread", "_start"} & set(stack) or "[libc.so.6]" in stack[1]
                         for stack in waits), waits
    assert result.stats["dwarf_fallbacks"] == 0


@pytest.mark.parametrize("event", ["off-cpu", "syscalls:sys_enter_futex"])
def test_events_are_kept_when_copies_fall_behind(event):
    with recording("-e", event, *DWARF, "--comm", WAITS.name) as running:
        running.process.send_signal(signal.SIGSTOP)
        subprocess.run([WAITS, "1000", "0"], check=True, stdout=subprocess.DEVNULL)
        running.process.send_signal(signal.SIGCONT)
        result = running.stop()
    assert result.lost == 0 and result.stats["recorded"] >= 2000
    assert 0 < result.stats["dwarf_fallbacks"] < result.stats["recorded"]
    assert result.under("main", "wait_long") > 0 and "frame-pointer stacks" in result.stderr


def test_the_summary_suggests_dwarf_for_waits(lingering):
    def said(*options):
        return profile("-e", "off-cpu", "-p", lingering, "-d", 0.1, *options).stderr

    assert "try --user-unwinder dwarf" in said()
    assert "--user-unwinder" not in said(*DWARF) + said("-K")
