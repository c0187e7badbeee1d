"""Choosing whose events count."""
import contextlib
import os
import subprocess

import pytest

from support.program import PROGRAM, background, parse_folded, profile, recording, workload

GETPPID = ("-K", "-e", "syscalls:sys_enter_getppid")


@contextlib.contextmanager
def two_threads():
    """Gives its pid, its second tid, and a function that makes them call 100 and 10 times."""
    with background(workload("two_threads"), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    text=True) as process:
        def call():
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"
        yield process.pid, int(process.stdout.readline()), call


def counted(call, *options):
    with recording(*GETPPID, *options) as running:
        call()
        subprocess.run([workload("getppid"), "1000"], check=True)
        return running.stop()


def test_pid_and_tid():
    with two_threads() as (pid, tid, call):
        assert counted(call, "-p", pid).total == 110
        assert counted(call, "-t", tid).total == 10
        assert counted(call, "-t", f"{pid},{tid}").total == 110


def test_split_by_pid_and_tid():
    with two_threads() as (pid, tid, call):
        by_thread = counted(call, "-p", pid, "--split", "tid")
        assert by_thread.under(f"two_threads-{pid}/{pid}") == 100
        assert by_thread.under(f"two_threads-{pid}/{tid}") == 10
        assert counted(call, "-p", pid, "--split", "pid").under(f"two_threads-{pid}") == 110


def test_comm_matches_as_the_kernel_cuts_it():
    name = f"{os.getpid()}-a-name-that-is-too-long"
    result = counted(lambda: subprocess.run([workload("getppid"), "77", name], check=True),
                     "--comm", f"another,{name}")
    assert result.total == result.under(name[:15]) == 77


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_cpu():
    first, second = sorted(os.sched_getaffinity(0))[:2]
    script = f"taskset -c {first} $0 30 first; taskset -c {second} $0 4 second"
    result = profile(*GETPPID, "-C", second, "--comm", "first,second", "--", "sh", "-c", script,
                     workload("getppid"))
    assert result.total == result.under("second") == 4


def test_a_command_brings_its_descendants_and_no_others():
    with background(workload("getppid"), 10**12):
        result = profile(*GETPPID, "--", "sh", "-c", "$0 5; (sh -c '$0 60' $0 & wait)",
                         workload("getppid"))
    assert result.under("getppid") == 65


def test_a_command_counts_from_its_exec():
    result = profile("-K", "-e", "syscalls:sys_enter_execve", "-e", "syscalls:sys_exit_execve",
                     "--", "true")
    assert {stack[:2] for stack in result.stacks} == {("syscalls:sys_exit_execve", "true")}


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_the_run_ends_with_its_target(option):
    with background("sleep", 60) as sleeper, recording(option, sleeper.pid) as running:
        sleeper.kill()
        assert running.finish().lost == 0


def test_pids_are_those_of_our_namespace(tmp_path):
    # The target is in a namespace below the profiler's, which is below this one.
    script = """
        mkfifo ready go
        unshare --pid --fork sh -c 'echo >ready; read _ <go; exec $0 42' "$1" &
        read _ <ready
        target=$(pgrep -P $!)
        echo "$target" >target
        "$0" -K -e syscalls:sys_enter_getppid -p "$target" --split pid 2>&1 >out |
            { read -r _; echo >go; "$1" 1000; cat; }
    """
    subprocess.run(["unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec", script, PROGRAM,
                    workload("getppid")], cwd=tmp_path, check=True, timeout=60)
    target = int((tmp_path / "target").read_text())
    stacks = parse_folded((tmp_path / "out").read_text())
    assert target < 10
    assert {stack[0]: count for stack, count in stacks.items()} == {f"getppid-{target}": 42}


def test_a_command_brings_the_threads_of_io_uring():
    result = profile("-K", "-e", "sched:sched_process_exit", "--", workload("kernel_worker"),
                     "io_uring")
    assert sorted(stack[0][:7] for stack in result.stacks) == ["iou-sqp", "kernel_"]


def test_a_thread_is_followed_through_its_exec():
    # The sleep outlasts a look at whether the thread is still there.
    with background(workload("thread_exec"), "/bin/sh", "-c", "sleep 1.5; exec $0 7 after",
                    workload("getppid"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        with recording(*GETPPID, "-e", "syscalls:sys_exit_execve", "-t",
                       int(process.stdout.readline())) as running:
            process.stdin.write(b"\n")
            process.stdin.flush()
            result = running.finish()
    assert result.under(GETPPID[2], "after") == 7
    assert result.under("syscalls:sys_exit_execve") == 2
    assert result.under("thread_exec") == 0


@pytest.mark.parametrize("inside", [[], ["unshare", "--pid", "--fork", "--mount-proc"]])
def test_a_daemon_that_outlives_the_command_is_named(inside):
    script = """true & sleep 60 >/dev/null 2>&1 & echo $!
        until grep -q sleep /proc/$!/comm; do :; done"""
    with background(*inside, PROGRAM, *GETPPID, "-o", "/dev/null", "--", "sh", "-c", script,
                    stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as profiler:
        daemon, said = profiler.communicate(timeout=60)
    assert f"it left sleep-{int(daemon)} still running" in said
    assert "still running" not in profile(*GETPPID, "--", "sh", "-c", "true & wait").stderr
