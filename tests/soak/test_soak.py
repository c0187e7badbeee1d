"""A long continuous run, while processes, mappings and BPF programs come and go."""
import contextlib
import json
import os
import re
import statistics
import time
from pathlib import Path

from support.program import PROGRAM, background, parse_folded, workload

SECONDS = int(os.environ.get("SOAK_SECONDS", 600))
WINDOW_SECONDS = 5
# What an allocator's slack, and the files of programs that happen to be running, may add.
RSS_SLACK_KIB, DESCRIPTOR_SLACK = 1024, 4
MAX_RSS_KIB = 40_000_000 // 1024

CHURN = [
    ["stress-ng", "--quiet", "--fork", 1, "--mmap", 1, "--mmap-bytes", "8M", "--timeout", 0],
    ["sh", "-c", "while :; do $0 5 20; done >/dev/null", workload("bpf_churn")],
    [workload("fork_often"), 0, "change"],
    # A new file each time, so that nothing kept for a file can be used again.
    ["sh", "-c", "n=0; while n=$((n + 1)); do cp $0 job$n; ./job$n 0.02; rm job$n; done",
     workload("read_urandom")],
]


def usage_of(pid):
    kib = dict(re.findall(r"(Vm\w+):\s*(\d+)", Path(f"/proc/{pid}/status").read_text()))
    return int(kib["VmRSS"]), len(os.listdir(f"/proc/{pid}/fd")), int(kib["VmHWM"])


def medians(readings):
    return [statistics.median(column) for column in zip(*readings)]


def soak(folder):
    """Gives the profiler's RSS, descriptor count and peak RSS at each second."""
    readings = []
    with contextlib.ExitStack() as running:
        for command in CHURN:
            running.enter_context(background(*command, cwd=folder))
        profiler = running.enter_context(background(
            PROGRAM, "-d", SECONDS, "-F", 499, "-e", "cpu", "-e", "sched:sched_process_fork",
            "--interval", WINDOW_SECONDS, "-o", "%s.folded", "--stats", "%s.json",
            "--keep", SECONDS, cwd=folder, stderr=running.enter_context(open(folder / "log", "w"))))
        last_reading = time.monotonic() + SECONDS - 1
        while time.monotonic() < last_reading:
            assert profiler.poll() is None, (folder / "log").read_text()
            readings.append(usage_of(profiler.pid))
            time.sleep(1)
        assert profiler.wait() == 0, (folder / "log").read_text()
    return readings


def test_memory_and_descriptors_stay_flat_and_every_window_adds_up(tmp_path):
    readings = soak(tmp_path)
    fifth = len(readings) // 5
    early_rss, early_fds, _ = medians(readings[fifth:2 * fifth])
    late_rss, late_fds, _ = medians(readings[-fifth:])
    peak_rss = readings[-1][-1]
    windows = sorted(tmp_path.glob("*.json"))
    seen = lost = in_bpf = 0
    for path in windows:
        stats = json.loads(path.read_text())
        stacks = parse_folded(path.with_suffix(".folded").read_text())
        missing = sum(stats["lost"].values())
        assert stats["seen"] == stats["recorded"] + missing == sum(stacks.values()) > 0, path
        seen, lost = seen + stats["seen"], lost + missing
        in_bpf += sum(count for stack, count in stacks.items() if "_spin_" in stack[-1]
                      and stack[-1].startswith("bpf_prog_"))
    print(f"\n{len(windows)} windows, {seen} events, {lost} lost, {in_bpf} in churned BPF code; "
          f"after warm-up and at the end: RSS {early_rss:.0f} and {late_rss:.0f} KiB, "
          f"descriptors {early_fds:.0f} and {late_fds:.0f}; peak RSS {peak_rss} KiB")
    assert len(windows) == SECONDS // WINDOW_SECONDS and in_bpf > 0
    assert peak_rss < MAX_RSS_KIB
    assert late_rss <= early_rss + RSS_SLACK_KIB
    assert late_fds <= early_fds + DESCRIPTOR_SLACK
