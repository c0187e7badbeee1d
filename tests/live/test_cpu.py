"""Sampling by the CPU clock, and by perf's events."""
import json
import os
import re

import pytest

from support.program import background, profile, run, workload

pytestmark = pytest.mark.timed

STRESS_MIX = "stress-ng --dir 1 --mmap 1 --pipe 1 --fork 1 --hdd 1 --hdd-bytes 64M --quiet".split()
INTERRUPT = re.compile("softirq|asm_sysvec|asm_common_interrupt|irq_e|smp_call_function")


def test_two_seconds_of_reading_give_1998_samples_under_vfs_read():
    result = profile("-F", 999, "--", workload("read_urandom"), 2)
    assert 1998 * 0.9 <= result.total <= 1998 * 1.1, result.stats
    assert result.under("read_urandom", "vfs_read") >= 0.9 * result.total


def test_a_varied_load_loses_no_stack(tmp_path):
    result = profile("-F", 999, "-K", "--", *STRESS_MIX, "--timeout", 10, cwd=tmp_path)
    assert result.lost == 0, result.stats
    assert result.total == result.stats["seen"] > 1000
    assert len(result.stacks) > 100


def test_tiny_maps_show_their_losses_and_still_add_up(tmp_path):
    result = profile("-F", 999, "-e", "cpu", "-e", "kmem:kmem_cache_alloc", "--map-size", "4k",
                     "--", *STRESS_MIX, "--timeout", 1, cwd=tmp_path)
    assert result.stats["lost"]["maps full"] == result.under("[lost: maps full]") > 0
    assert result.total == result.stats["seen"]
    assert result.stats["recorded"] > 0
    assert "raise --map-size" in result.stderr


def test_idle_time_is_left_out():
    result = profile("-F", 999, "-K", "-d", 0.5)
    for stack in result.stacks:
        assert not stack[0].startswith("swapper/") or any(map(INTERRUPT.search, stack)), stack
    assert result.total == result.stats["seen"]


def test_annotate_marks_only_kernel_frames():
    result = profile("-F", 999, "-a", "--", workload("read_urandom"), 0.2)
    assert result.under("read_urandom", "syscall", "vfs_read_[k]") > 0
    assert result.under("vfs_read") == 0


def test_cpu_filter_and_split():
    with background("taskset", "-c", 0, workload("read_urandom"), 60) as reader:
        here = profile("-F", 999, "-d", 0.5, "-p", reader.pid, "-C", 0, "--split", "cpu")
    assert {stack[0] for stack in here.stacks if len(stack) > 1} == {"[cpu 0]"}


def test_page_faults_are_exact_by_default_and_weighted_by_their_period():
    touch = ["dd", "if=/dev/zero", "of=/dev/null", "bs=16M", "count=1", "status=none"]
    every = profile("-e", "page-faults", "-K", "--", *touch)
    some = profile("-e", "page-faults", "--period", 7, "-K", "--", *touch)
    assert every.total == every.stats["seen"] > 30
    assert some.total == 7 * some.stats["seen"] > 0


def test_ticks_dropped_in_short_bursts_are_not_silent():
    targeted = profile("-K", "-F", 999, "--", workload("map_updates"), 400)
    assert targeted.stats["unowned_drops"] >= 10
    assert "may have been the target's" in targeted.stderr
    with background(workload("map_updates"), 10**6):
        assert profile("-K", "-F", 999, "-d", 1).stats["lost"]["dropped by kernel"] > 0


def test_ticks_dropped_in_a_neighbour_are_not_charged_to_the_target(tmp_path):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    with background(*one_cpu, workload("map_updates"), 10**6):
        result = profile("-K", "-F", 999, "-o", tmp_path / "kept.pb.gz", "--",
                         *one_cpu, workload("read_urandom"), 1)
    assert result.lost == 0 and result.stats["unowned_drops"] > 0, result.stats
    assert "of unknown threads dropped" in result.stderr
    stored = run("report", tmp_path / "kept.pb.gz", "-o", "/dev/null", "--stats=-").stdout
    assert json.loads(stored) == result.stats
