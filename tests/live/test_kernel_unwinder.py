"""The cached unwinder against the running kernel's own."""
import array
import ctypes
import os
import platform
import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.program import profile, recording, run, workload
from support.unwinder import VERIFY, check_exact, check_served, check_verified

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64",
                                reason="the cached unwinder is for x86-64; guests test it")

ALLOCATIONS = ("-e", "kmem:kmem_cache_alloc")
HOT = workload("hot_events")
SPOT_CHECK_INTERVAL = 1021
STACK_COPY_SIZE = 4112
KERNEL_BTF = Path("/sys/kernel/btf/vmlinux")
STRESS_MIX = ("stress-ng --quiet --dir 1 --dir-ops 3000 --dir-dirs 256 --mmap 1 --mmap-ops 4 "
              "--mmap-bytes 4m --pipe 1 --pipe-ops 20000 --fork 1 --fork-ops 500 "
              "--hdd 1 --hdd-ops 200 --hdd-bytes 4m").split()
WITHOUT_DIRECT_LOADS = {**os.environ, "KPROBE_PROF_WITHOUT": "direct-loads"}
BOTH_PATHS = pytest.mark.parametrize("path", [None, WITHOUT_DIRECT_LOADS], ids=["best", "older"])


@BOTH_PATHS
def test_stress_mix_is_served_without_a_mismatch(path, tmp_path):
    check_verified(profile(*VERIFY, *ALLOCATIONS, "-e", "sched:sched_switch", "--", *STRESS_MIX,
                           cwd=tmp_path, env=path))


@pytest.mark.parametrize("events, kind", [
    (ALLOCATIONS, "open"),
    ((*ALLOCATIONS, "--where", "bytes_req > 0"), "open"),
    (("-e", "net:netif_rx"), "datagram"),
], ids=["raw", "fields", "deep"])
def test_default_uses_the_cache_and_gives_the_kernels_profile(events, kind):
    iterations = 4000
    cached, kernel = (profile("-K", *mode, *events, "--", HOT, kind, iterations)
                      for mode in ((), ("--kernel-unwinder", "kernel")))

    def hot_stacks(taken):
        return {stack: round(count / iterations) for stack, count in taken.stacks.items()
                if count >= iterations / 2}

    check_served(cached)
    assert kernel.stats["unwinder"]["cached"] == 0
    assert hot_stacks(cached) == hot_stacks(kernel) != {}


def test_off_cpu_is_served():
    check_verified(profile(*VERIFY, "-e", "off-cpu", "--", HOT, "ping-pong", 2000))


@BOTH_PATHS
def test_softirq_stacks_are_served(path):
    taken = profile(*VERIFY, "-e", "net:netif_receive_skb", "--", HOT, "datagram", 1000, env=path)
    check_verified(taken)
    assert taken.under("net_rx_action", "do_sendfile") >= 950


@BOTH_PATHS
@pytest.mark.parametrize("event, entry", [("timer:hrtimer_expire_entry", "asm_sysvec_"),
                                          ("exceptions:page_fault_kernel", "asm_exc_page_fault")])
def test_interrupted_kernel_code_is_served(event, entry, path, tmp_path):
    # The mix's faults and time in the kernel depend on stress-ng's version, and on the machine.
    first = ("sh", "-c", 'timeout 0.6 dd if=/dev/zero of=/dev/null bs=1M; exec "$@"', "sh")
    taken = profile(*VERIFY, "-e", event, "--", *first, *STRESS_MIX, cwd=tmp_path, env=path)
    check_verified(taken)
    assert sum(count for stack, count in taken.stacks.items() if "do_syscall_64" in stack
               and any(frame.startswith(entry) for frame in stack)) >= 20


def test_bpf_programs_are_served_and_named_as_of_their_time():
    """Each program runs in a thread of its own name, and takes the address of the one before."""
    with recording("-K", "-F", 4999):  # for its timer's interrupts
        taken = profile(*VERIFY, "-e", "timer:hrtimer_expire_entry", "--",
                        workload("bpf_churn"), 3, 1000, stdout=subprocess.DEVNULL)
    check_verified(taken)
    in_programs = Counter()
    for (thread, *frames), count in taken.stacks.items():
        for number in re.findall(r"_spin_(\d+)_", ";".join(frames)):
            assert thread == f"run_{number}"
            in_programs[number] += count
    assert len(in_programs) == 3 and in_programs.total() > taken.total / 2


def test_the_environment_forces_the_older_path():
    def copies_stacks(**options):
        with recording("-K", *ALLOCATIONS, **options) as running:
            return any(f"value_size:\t{STACK_COPY_SIZE}\n" in path.read_text()
                       for path in Path(f"/proc/{running.process.pid}/fdinfo").iterdir())

    assert copies_stacks(env=WITHOUT_DIRECT_LOADS)
    assert copies_stacks() == (b"bpf_rdonly_cast" not in KERNEL_BTF.read_bytes())


def test_exact_under_nesting_on_every_cpu():
    """The clock's timer sets off tracepoints, in the middle of the programs for others."""
    loops = "".join(f"taskset -c {cpu} {HOT} open 30000 & " for cpu in os.sched_getaffinity(0))
    taken = profile(*VERIFY, *ALLOCATIONS, "-e", "timer:hrtimer_expire_entry,cpu", "-F", 4999,
                    "--", "sh", "-c", f"{loops} wait")
    check_exact(taken)
    assert taken.stats["unwinder"]["cached"] >= 30000
    assert any(stack[0].startswith("timer:") and any("bpf_prog_" in frame for frame in stack)
               for stack in taken.stacks)


def bpf(command: int, layout: str, *fields: int) -> int:
    attributes = struct.pack(layout, *fields)
    result = ctypes.CDLL(None).syscall(321, command, attributes, len(attributes))
    assert result >= 0
    return result


def spoil_rules(profiler: int) -> None:
    """Makes each rule that our profiler has learnt say that the stack ends there."""
    lookup, update, open_by_id, rule_last = 1, 2, 14, 8
    infos = [path.read_text() for path in Path(f"/proc/{profiler}/fdinfo").iterdir()]
    entries = array.array("Q", bytes(8 * (65536 + 8)))
    cache, = (info for info in infos if f"value_size:\t{8 * len(entries)}\n" in info)
    descriptor = bpf(open_by_id, "I", int(re.search(r"map_id:\t(\d+)", cache)[1]))
    key = ctypes.c_uint32(0)
    element = ("IQQ", descriptor, ctypes.addressof(key), entries.buffer_info()[0])

    bpf(lookup, *element)
    for slot, entry in enumerate(entries):
        entries[slot] = entry and entry >> 32 << 32 | rule_last
    bpf(update, *element)
    os.close(descriptor)


def profile_with_spoilt_rules(mode: str, iterations: int):
    script = f"read go; {HOT} open 100; read go; exec {HOT} open {iterations}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1}
    with recording("-K", "--kernel-unwinder", mode, *ALLOCATIONS, "--", "taskset", "-c",
                   min(os.sched_getaffinity(0)), "sh", "-c", script, **pipes) as running:
        running.process.stdin.write("\n")
        running.process.stdout.readline()
        spoil_rules(running.process.pid)
        running.process.stdin.write("\n")
        return running.finish()


def test_a_disagreement_turns_the_cache_off_and_warns():
    taken = profile_with_spoilt_rules("auto", 5000)
    assert taken.stderr.count("disagreed with the kernel's, and is now off") == 1
    assert taken.stats["unwinder"]["mismatched"] == 1
    assert sum(count for stack, count in taken.stacks.items() if len(stack) <= 2) \
        < SPOT_CHECK_INTERVAL
    assert taken.under("do_syscall_64", "alloc_empty_file") >= 5000 - SPOT_CHECK_INTERVAL


def test_verify_counts_each_disagreement_and_keeps_the_kernels_stack():
    taken = profile_with_spoilt_rules("verify", 1000)
    assert "disagreed" in taken.stderr
    assert taken.stats["unwinder"]["mismatched"] >= 1000
    assert taken.under("do_syscall_64", "alloc_empty_file") >= 1100


@pytest.mark.parametrize("options, reason", [
    (("-e", "cpu"), "serves only tracepoints, kprobes and off-cpu"),
    (("-U", *ALLOCATIONS), "no kernel stacks"),
])
def test_cached_fails_where_it_cannot_be_used(options, reason):
    said = run("--kernel-unwinder", "cached", *options, "-d", 1, status=1).stderr
    assert reason in said and said.count("\n") == 1
