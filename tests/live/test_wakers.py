"""--wakers: who ended a wait."""
import os
import subprocess

import pytest

from support.program import background, parse_folded, profile, run, workload
from support.waits import SECOND, WOKEN_BY, near, wakers_of, woken_by

pytestmark = pytest.mark.timed

WAKERS = ("-e", "off-cpu", "--wakers")
WAITS = workload("waits")


def pipeline(rounds):
    """In real time, so that other load does not lengthen the waits."""
    return ("chrt", "--fifo", 1, "sh", "-c",
            f"mkfifo asks; {WAITS} producer 100 <asks | {WAITS} consumer {rounds} >asks")


def hits_in(path):
    return parse_folded(run("report", path, "--value", "hits", "--format", "folded").stdout)


def hits_by_producer(stacks):
    return sum(hits for stack, hits in stacks.items() if stack[0] == "consumer"
               and f";{WOKEN_BY};producer;" in ";".join(stack) and "vfs_write" in stack)


def test_a_consumer_waits_for_its_producer_who_waits_for_a_timer(tmp_path):
    result = profile(*WAKERS, "-o", "saved.pb.gz", "--", *pipeline(10), cwd=tmp_path)
    assert near(woken_by(wakers_of(result, "consumer", "vfs_read"), "producer", "main", "produce",
                         "vfs_write", "try_to_wake_up"), SECOND)
    sleeps = wakers_of(result, "producer", "do_nanosleep")
    assert {waker[0] for waker in sleeps} == {"[timer]"} and near(sum(sleeps.values()), SECOND)

    saved = tmp_path / "saved.pb.gz"
    assert parse_folded(run("report", saved, "--format", "folded").stdout) == result.stacks
    assert hits_by_producer(hits_in(saved)) == 10


def test_a_wait_that_spans_windows_is_one_hit(tmp_path):
    run(*WAKERS, "--interval", "130ms", "-o", "%s.pb.gz", "--", *pipeline(5), cwd=tmp_path)
    windows = [hits_in(path) for path in tmp_path.glob("*.pb.gz")]
    assert len(windows) > 2 and sum(map(hits_by_producer, windows)) == 5


@pytest.mark.parametrize("options", [(), ("-U",), ("-K",)])
def test_a_waker_outside_the_target_has_its_frames(options):
    with background(WAITS, "producer", 100, stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE) as producer:
        result = profile(*WAKERS, *options, "--", WAITS, "consumer", 3, stdin=producer.stdout,
                         stdout=producer.stdin)
    assert "producer" not in {stack[0] for stack in result.stacks}
    wakers = wakers_of(result, "consumer")
    assert woken_by(wakers, "producer") > SECOND / 4
    assert (woken_by(wakers, "producer", "main", "produce") > SECOND / 4) == ("-K" not in options)
    assert (woken_by(wakers, "producer", "vfs_write") > SECOND / 4) == ("-U" not in options)
    assert bool(result.under("vfs_read")) == ("-U" not in options)


@pytest.mark.parametrize("options", [(), ("-U",)])
def test_the_thread_that_a_timer_interrupts_is_not_blamed(options):
    """In real time, so that it is the spinner that every timer interrupts."""
    on_one_cpu = ("taskset", "-c", max(os.sched_getaffinity(0)), "chrt", "--fifo", 2)
    both = f"{WAITS} mixed 300 & chrt --fifo 1 {WAITS} spinner 400"
    result = profile(*WAKERS, *options, "--state", "S", "--", *on_one_cpu, "sh", "-c", both,
                     stdout=subprocess.DEVNULL)
    wakers = wakers_of(result, "mixed")
    assert {waker[0] for waker in wakers} == {"[timer]"}
    assert not any({"main", "spinner", "do_syscall_64"} & set(waker) for waker in wakers)


def test_a_wait_that_has_not_ended_has_no_known_waker():
    result = profile(*WAKERS, "-K", "-d", 0.3, "--", "sleep", 60)
    assert list(wakers_of(result, "do_nanosleep")) == [("[unknown]",)]


def test_a_wait_that_began_before_the_run_has_its_waker():
    with background("sleep", 60) as sleeper:
        result = profile(*WAKERS, "-K", "-p", sleeper.pid, "--", "sh", "-c",
                         f"sleep 0.2; kill {sleeper.pid}; sleep 0.1")
    assert woken_by(wakers_of(result, "sleep"), "sh", "complete_signal") >= SECOND / 5


def test_it_needs_off_cpu():
    assert "--wakers needs -e off-cpu" in run("--wakers", "-d", 1, status=2).stderr
