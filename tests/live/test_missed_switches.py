"""Waits whose end the kernel does not report."""
import os
import subprocess
import time

import pytest

from support.during import IN_REQUEST, REQUESTS
from support.program import background, profile, recording, workload
from support.waits import RUN_QUEUE, SECOND, near

pytestmark = pytest.mark.timed

SLEEPS = ("-e", "off-cpu", "--state", "S")


@pytest.fixture(autouse=True)
def without_switch_ins(monkeypatch):
    monkeypatch.setenv("KPROBE_PROF_WITHOUT", "switch-ins")


def profile_steps(steps, *options):
    return profile(*options, "--", REQUESTS, *steps.split(), stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("without", ["switch-ins", "switch-ins,task-storage"])
def test_each_is_one_hit_even_the_last_of_a_thread(monkeypatch, without):
    monkeypatch.setenv("KPROBE_PROF_WITHOUT", without)
    result = profile_steps("x200 w1", *SLEEPS, "--value", "hits")
    assert (result.under("do_nanosleep"), result.lost) == (200, 0)


def test_the_work_after_a_wait_is_no_part_of_it(tmp_path):
    on_one_cpu = ("taskset", "-c", max(os.sched_getaffinity(0)))
    with background(*on_one_cpu, workload("waits"), "spinner", 60_000), \
            open(tmp_path / "times", "w+") as times:
        result = profile("-K", "-e", "off-cpu", "-e", "cpu", "-F", 999, "--wakers", "--",
                         *on_one_cpu, workload("waits"), "mixed", 1000, stdout=times)
        times.seek(0)
        lived = int(times.read().split()[0])
    assert near(result.under("mixed"), lived)
    assert result.under(RUN_QUEUE) == result.under(RUN_QUEUE, "[behind [unknown]]") > 0


def test_a_wait_from_before_the_run_of_a_thread_that_then_never_stops():
    with background("chrt", "--fifo", 1, REQUESTS, "say", "r1", "s60000", stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        time.sleep(0.1)
        with recording(*SLEEPS, "-p", server.pid) as running:
            began = time.monotonic()
            time.sleep(0.4)
            waited = time.monotonic() - began
            os.write(server.stdin.fileno(), b"\n")
            time.sleep(0.2)
            result = running.stop()
    assert near(result.under("vfs_read"), waited * SECOND, 0.15)


def test_a_wait_stays_in_its_call():
    result = profile_steps("x5 [ x3 w2 ]1 x5 [ w2 ]0", *SLEEPS, "--value", "hits", *IN_REQUEST,
                           "--where", "ret == 1")
    assert result.under("do_nanosleep") == 15


def test_a_wait_keeps_its_dwarf_frames():
    result = profile("-e", "off-cpu", "--user-unwinder", "dwarf", "--", workload("cond_waits"), 5,
                     30, stdout=subprocess.DEVNULL)
    assert result.under("main", "wait_briefly") >= 0.9 * 5 * 30_000
    assert result.under("main", "wait_long") >= 0.9 * 5 * 90_000
