"""-e kmem-live on this kernel."""
import contextlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from support.http_server import Answer, direct_environment, serving
from support.program import (PROGRAM, TIMEOUT, background, parse_folded, profile, recording, run,
                             workload)
from support.pyroscope import read_requests, stacks_of

KMEM = ("-e", "kmem-live")
MEMORY = workload("kernel_memory")


def socket_bytes():
    """The kernel's own figure for one TCP socket."""
    sizes = re.search(r"^TCP +\d+ +\d+ +(\d+)", Path("/proc/slabinfo").read_text(), re.MULTILINE)
    assert sizes
    return int(sizes[1])


def of_sockets(stacks):
    """A stack that goes on past the allocator's entry is the allocator's own bookkeeping."""
    return sum(count for stack, count in stacks.items() if stack[-2:-1] == ("sk_prot_alloc",))


@contextlib.contextmanager
def holding(sockets, pipes=0):
    with background(MEMORY, "hold", sockets, pipes, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    text=True, bufsize=1) as holder:
        assert holder.stdout.readline() == "done\n"
        yield holder


def once_more(holder):
    print(file=holder.stdin)
    assert holder.stdout.readline() == "done\n"


def test_kept_sockets_show_and_closed_pipes_do_not():
    # The first round comes before the run, and so is not in it.
    with holding(500, 20000) as holder, recording(*KMEM, "-p", holder.pid) as running:
        once_more(holder)
        result = running.stop()
    assert 500 - result.lost <= of_sockets(result.stacks) / socket_bytes() <= 500
    assert result.under("do_pipe2") < 0.05 * result.under("__sys_socket")
    assert result.stats["seen"] > 4 * 20000 > 100 * result.lost
    assert "leak" not in result.stderr


def test_what_a_command_frees_as_it_exits_is_not_outstanding():
    result = profile(*KMEM, "-K", "--", MEMORY, "hold", 500, 0, stdin=subprocess.DEVNULL)
    assert result.stats["seen"] > 3 * 500 and of_sockets(result.stacks) < 5 * socket_bytes()


def test_frees_by_other_processes_count():
    # The child keeps the sockets after the target has closed them.
    script = ("import os, socket, sys, time; sys.stdin.readline()\n"
              "kept = [socket.socket() for _ in range(300)]\n"
              "if not os.fork():\n"
              "    sys.stdin.readline(); del kept[100:]; print(flush=True); time.sleep(60)\n"
              "del kept; print(flush=True); time.sleep(60)")
    with background(sys.executable, "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    bufsize=0) as target, recording(*KMEM, "-K", "-p", target.pid) as running:
        for _ in range(2):
            target.stdin.write(b"\n")
            target.stdout.readline()
        result = running.stop()
    assert of_sockets(result.stacks) == 100 * socket_bytes()


@contextlib.contextmanager
def windows(folder, *options):
    """Gives a call that waits for a window which began after it, and gives that window's file."""
    def next_window():
        known = len(list(folder.glob("*.pb.gz")))
        deadline = time.monotonic() + TIMEOUT
        while len(written := sorted(folder.glob("*.pb.gz"), key=os.path.getmtime)) < known + 2:
            assert time.monotonic() < deadline and profiler.poll() is None
            time.sleep(0.02)
        return written[-1]

    with background(PROGRAM, *KMEM, *options, "--interval", "200ms", "-o", folder / "%s.pb.gz",
                    stderr=subprocess.PIPE, text=True) as profiler:
        assert any("profiling" in line for line in profiler.stderr)
        yield next_window


def reported(*arguments):
    return parse_folded(run("report", *arguments).stdout)


def test_each_window_has_what_is_outstanding_and_report_takes_the_latest(tmp_path):
    with holding(100) as holder, windows(tmp_path, "-p", holder.pid) as next_window:
        once_more(holder)
        first, second = next_window(), next_window()
        once_more(holder)
        third = next_window()
    counts = [of_sockets(reported(path, "--value", "hits")) for path in (first, second, third)]
    assert counts == [100, 100, 200]
    for order in (first, second, third), (third, first, second):
        assert reported(*order) == reported(third)
    merged = run("report", first, third, "-o", tmp_path / "merged.pb.gz")
    assert "does not add up" in merged.stderr
    # Nothing was allocated in the second window, which has its accounts all the same.
    assert "no accounts" not in run("report", first, second, third).stderr
    assert reported(tmp_path / "merged.pb.gz", second) == reported(third)


def test_with_a_timeline_memory_is_where_it_was_allocated(tmp_path):
    with holding(100) as holder, windows(tmp_path, "--timeline", "-p", holder.pid) as next_window:
        once_more(holder)
        next_window()
        between = f"@{time.time()}"
        next_window()
        once_more(holder)
        once_more(holder)
        last = next_window()
    paths = [path for path in tmp_path.glob("*.pb.gz")
             if path.stat().st_mtime <= last.stat().st_mtime]
    merged = tmp_path / "merged.gz"
    run("report", *paths, "--format", "pprof", "-o", merged)
    for inputs in [last], paths, [merged]:
        assert of_sockets(reported(*inputs, "--value", "hits")) == 300
        assert of_sockets(reported(*inputs, "--value", "hits", "--from", between)) == 200
    for inputs in paths, [merged]:
        assert of_sockets(reported(*inputs, "--value", "hits", "--to", between)) == 100


def test_profiles_of_different_targets_add_up(tmp_path):
    for sockets in 10, 20:
        with holding(sockets) as holder, recording(*KMEM, "-K", "-p", holder.pid, "-o",
                                                   tmp_path / f"{sockets}.pb.gz") as running:
            once_more(holder)
            running.stop()
    assert of_sockets(reported(*tmp_path.iterdir(), "--value", "hits")) == 30


def test_a_stack_keeps_its_names_after_its_process_has_exited(tmp_path):
    with windows(tmp_path, "--comm", MEMORY.name) as next_window, background(
            MEMORY, "bequeath", 50, stdin=subprocess.PIPE) as maker:
        maker.wait(TIMEOUT)
        # By then the profiler has dropped all that it knew of the process's code.
        time.sleep(2.5)
        last = next_window()
    stacks = reported(last, "--value", "hits")
    named = {stack: count for stack, count in stacks.items() if "bequeath" in stack}
    assert of_sockets(named) == 50


def test_what_finds_no_room_is_counted():
    room = 64 * 1024 // 32 * 7
    with contextlib.ExitStack() as holders, recording(
            *KMEM, "-K", "--map-size", "64k", "--comm", MEMORY.name, "--value", "hits") as running:
        for _ in range(6):
            holders.enter_context(holding(900))
        result = running.stop()
    lost = result.stats["lost"]["too many allocations"]
    assert 0.9 * room < result.total - result.lost <= room and room + lost > 6 * 900 * 4
    assert "raise --map-size" in result.stderr


def test_without_hooks_a_run_says_what_it_cannot_know():
    result = profile(*KMEM, "-K", "--", MEMORY, "churn", 100,
                     env={**os.environ, "KPROBE_PROF_WITHOUT": "bulk-frees"})
    assert result.stats["cannot_know"]["frees"] == 1
    assert "cannot know of bulk frees" in result.stderr and "none lost" not in result.stderr


def test_push_sends_bytes_in_use():
    with serving(lambda _: Answer()) as server, holding(40) as holder, recording(
            *KMEM, "-K", "-p", holder.pid, "--push", server.url,
            env=direct_environment()) as running:
        once_more(holder)
        running.stop()
    series = read_requests(server.requests)
    assert series[0].profile_type == "kernel_memory:inuse_space:bytes:inuse_space:bytes"
    assert of_sockets(stacks_of(series)) == 40 * socket_bytes()


def test_during_keeps_the_allocations_inside_its_calls():
    during = (*KMEM, "-K", "--during", "syscall:socket")
    with holding(30, 100) as holder, recording(*during, "-p", holder.pid) as running:
        once_more(holder)
        result = running.stop()
    assert result.total == result.under("__sys_socket") > of_sockets(result.stacks)
    assert of_sockets(result.stacks) == 30 * socket_bytes()
    assert "without --slower" in run(*during, "--slower", "1ms", "-d", 1, status=2).stderr


def test_list_and_suggestions_know_it():
    assert "still outstanding" in run("list", "kmem-live").stdout
    assert "did you mean 'kmem-live'" in run("-e", "kmem_live", status=2).stderr
