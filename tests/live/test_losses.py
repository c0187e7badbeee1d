"""Losses against the workload's own counts, and runs that cannot know what they lost."""
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from support.program import background, profile, recording, run, workload

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
SPARE_SPANS = 256


def wait_until_asleep(pid):
    while any(") S " not in stat.read_text() for stat in Path(f"/proc/{pid}/task").glob("*/stat")):
        time.sleep(0.01)


def minor_faults(pid):
    wait_until_asleep(pid)
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[7])


def test_stack_copies_that_find_no_room():
    touch = ("import mmap; print(flush=True); input(); pages = mmap.mmap(-1, 80 << 20)\n"
             "for at in range(0, len(pages), 4096): pages[at] = 1\n"
             "print(flush=True); input()")
    with background(sys.executable, "-c", touch, **PIPES) as process:
        process.stdout.readline()
        before = minor_faults(process.pid)
        with recording("-e", "minor-faults", "--user-unwinder", "dwarf", "-p",
                       process.pid) as running:
            running.process.send_signal(signal.SIGSTOP)
            print(file=process.stdin)
            process.stdout.readline()
            faults = minor_faults(process.pid) - before
            running.process.send_signal(signal.SIGCONT)
            result = running.stop()
    assert result.lost == 0 and faults / 2 < result.stats["dwarf_fallbacks"] < faults
    assert result.total == faults


def test_sleeps_that_find_no_room():
    with background(workload("sleepers"), SPARE_SPANS + 44, **PIPES) as process:
        process.stdout.readline()
        wait_until_asleep(process.pid)
        result = profile("-K", "-e", "off-cpu", "-p", process.pid, "-d", 0.1,
                         env={**os.environ, "KPROBE_PROF_WITHOUT": "task-storage"})
    assert (result.stats["recorded"], result.stats["lost"]) == (SPARE_SPANS, {"no memory": 44})


def test_a_counter_that_is_sampled_by_frequency_cannot_know(tmp_path):
    kept = tmp_path / "kept.pb.gz"
    result = profile("-K", "-e", "page-faults", "-F", 99, "-o", kept, "--", "true")
    assert result.stats["cannot_know"] == {"dropped": 1}
    for said in (result.stderr, run("report", kept, "--format", "table").stdout):
        assert "cannot know of dropped samples" in said and "none lost" not in said
    merged = run("report", kept, kept, "-o", "/dev/null", "--stats=-").stdout
    assert json.loads(merged)["cannot_know"] == {"dropped": 2}
    assert "cannot_know" not in profile("-K", "-e", "page-faults", "--", "true").stats
