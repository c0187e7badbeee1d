"""How a run starts, ends and fails."""
import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.program import PROGRAM, background, profile, recording, run, workload

GETPPID = ("-e", "syscalls:sys_enter_getppid")
BPFTOOL = "/usr/sbin/bpftool"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_writes_the_profile_so_far(number):
    name = f"calls-{os.getpid()}"
    with recording(*GETPPID, "--comm", name) as running:
        subprocess.run([workload("getppid"), "321", name], check=True)
        assert running.finish(number).total == 321


def bpf_objects_of(pid):
    lines = [line.split() for info in Path(f"/proc/{pid}/fdinfo").iterdir()
             for line in info.read_text().splitlines()]
    return {(line[0].removesuffix("_id:"), line[1]) for line in lines
            if line and line[0] in ("prog_id:", "map_id:", "link_id:")}


def is_loaded(kind, number):
    """bpftool 7.5 fails for a link even after it has shown it."""
    return subprocess.run([BPFTOOL, kind, "show", "id", number], capture_output=True, text=True,
                          check=False).stdout.startswith(f"{number}:")


def test_nothing_remains_after_sigkill():
    mounts = Path("/proc/self/mountinfo").read_text()
    with recording(*GETPPID, "-e", "cpu", "-e", "off-cpu", "-e", "sched:sched_wakeup", "-K",
                   "-p", os.getpid()) as running:
        running.process.send_signal(signal.SIGSTOP)
        objects = bpf_objects_of(running.process.pid)
        assert {kind for kind, _ in objects if is_loaded(kind, _)} == {"prog", "map", "link"}
        running.process.kill()
        running.process.wait()
        assert not list(running.folded.parent.iterdir())
    deadline = time.monotonic() + 60
    while objects and time.monotonic() < deadline:
        objects = {each for each in objects if is_loaded(*each)}
    assert not objects
    assert Path("/proc/self/mountinfo").read_text() == mounts


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -KILL $$", 137)])
def test_the_exit_status_is_the_commands(script, status):
    result = profile("-K", "-e", "sched:sched_process_exit", "--", "sh", "-c", script,
                     status=status)
    assert result.total == 1


@pytest.mark.parametrize("script, is_said", [("kill -KILL $$", True), ("exit 137", False)])
def test_a_signal_that_ends_the_command_is_named(script, is_said):
    result = profile("-K", "--", "sh", "-c", script, status=137)
    assert ("'sh' was ended by signal 9" in result.stderr) == is_said


def test_a_command_inherits_nothing_of_ours():
    state = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n; ls /proc/self/fd"
    plain = subprocess.run(["sh", "-c", state], capture_output=True, text=True, check=True)
    assert run("-o", "/dev/null", "--", "sh", "-c", state).stdout == plain.stdout


def test_a_command_that_outlasts_the_duration_is_ended():
    done = run("-d", 0.5, "-o", "/dev/null", "--", "sh", "-c", "echo $$; exec sleep 60")
    assert not Path(f"/proc/{int(done.stdout)}").exists()


def test_a_terminal_gets_progress_and_a_table():
    ours, theirs = pty.openpty()
    with background(workload("read_urandom"), 60) as reader:
        subprocess.run([PROGRAM, "-d", "0.5", "-F", "999", "-p", str(reader.pid)], stdout=theirs,
                       stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 1 << 16)
    os.close(ours)
    assert b"Ctrl-C ends the run" in shown
    assert b"%" in shown and b"chacha" in shown and b";vfs_read" not in shown


def test_a_failure_keeps_the_profile_and_counts_the_rest_as_lost():
    name = f"calls-{os.getpid()}"
    with recording(*GETPPID, "-K", "--comm", name) as running:
        # Too little address space to map a table.
        pages = int(Path(f"/proc/{running.process.pid}/statm").read_text().split()[0])
        room = pages * resource.getpagesize() + (1 << 20)
        resource.prlimit(running.process.pid, resource.RLIMIT_AS, (room, room))
        running.process.send_signal(signal.SIGSTOP)
        subprocess.run([workload("getppid"), "5000", name], check=True)
        running.process.send_signal(signal.SIGCONT)
        result = running.finish(signal.SIGINT, status=1)
    assert result.stats["lost"]["profiler failed"] == 5000
    assert "cannot map" in result.stderr


def test_a_later_signal_ends_a_stuck_write(tmp_path):
    os.mkfifo(tmp_path / "unread")
    with background(PROGRAM, "-K", "-o", tmp_path / "unread", stderr=subprocess.PIPE) as profiler:
        assert b"profiling" in profiler.stderr.readline()
        for _ in range(600):
            profiler.terminate()
            time.sleep(0.1)
            if profiler.poll() is not None:
                break
        assert profiler.returncode == -signal.SIGTERM


def dead_pid():
    with subprocess.Popen(["true"]) as process:
        pass
    return process.pid


@pytest.mark.parametrize("arguments, status, message", [
    (["-d", "soon"], 2, "'soon' is not a duration"),
    (["-d", "0"], 2, "'0' is not a duration"),
    (["-d", "-1"], 2, "'-1' is not a duration"),
    (["-d"], 2, "--duration needs a value"),
    (["-F", "10000000"], 2, "perf_event_max_sample_rate"),
    (["-F", "0"], 2, "not a whole number above 0"),
    (["-p", dead_pid], 1, "no process"),
    (["-t", dead_pid], 1, "no thread"),
    (["-p", "1,x"], 2, "'x' is not a process or thread ID"),
    (["-C", "9999"], 2, "no CPU 9999"),
    (["-C", "3-1"], 2, "not a list of CPUs"),
    (["--cgroup", "/no/such"], 1, "cgroup"),
    (["-K", "-U"], 2, "leave no frames"),
    (["--state", "D"], 2, "need -e off-cpu"),
    (["--split", "uid"], 2, "pid, tid, cpu, cgroup"),
    (["--period", "5"], 2, "--period is for perf's events"),
    (["-o", "/no/such/x.folded"], 1, "/no/such/x.folded"),
    (["--stats", "/no/such/x.json"], 1, "/no/such/x.json"),
    (["--durration", "1"], 2, "did you mean '--duration'"),
    (["reprot"], 2, "unexpected 'reprot'"),
    (["-e", "sched:sched_switch", "--where", "prev_pid == 1", "--where", "next_pid == 1"], 2,
     "join the conditions with &&"),
    (["--stats", "a.json", "--stats", "b.json"], 2, "given twice"),
    (["--", "/no/such/program"], 1, "no command '/no/such/program'"),
    (["--interval", "1", "-o", "x.folded"], 2, "each window would overwrite"),
    (["--interval", "1", "-o", "%Y/x.folded"], 2, "not in a folder's"),
    (["--"], 2, "no command after --"),
    (["--keep", "3"], 2, "--keep needs --interval"),
])
def test_an_error_is_one_line_before_any_profiling(arguments, status, message, tmp_path):
    done = run(*[each() if callable(each) else each for each in arguments], status=status,
               cwd=tmp_path)
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert done.stderr.startswith("kprobe-prof: ") and not done.stdout
    assert not list(tmp_path.iterdir())


def test_a_failed_start_does_not_run_the_command(tmp_path):
    run("-e", "sched:sched_swich", "--", "touch", tmp_path / "ran", status=2)
    assert not (tmp_path / "ran").exists()
