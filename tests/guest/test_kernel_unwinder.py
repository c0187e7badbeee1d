"""The cached unwinder on other kernels, and beside what only a guest may switch on."""
from collections import Counter, defaultdict

import pytest

from support import frame_module
from support.tracefs import graph_tracer_on, kretprobe_on, tracing
from support.unwinder import VERIFY, check_exact, check_verified
from support.xfs import mounted_xfs

X86 = pytest.mark.guests("x86_64-6.1", "x86_64-6.12")
ALLOCATIONS = ("-e", "kmem:kmem_cache_alloc")


def loops(*kinds: str) -> tuple[str, ...]:
    return ("--", "sh", "-c", "; ".join(f"hot_events {kind}" for kind in kinds))


@X86
def test_cache_serves_every_kind_of_probe(guest):
    """Each event has over 5% of the hits, so none can be left to the kernel unnoticed."""
    events = ("kmem:kmem_cache_alloc", "sched:sched_switch", "off-cpu", "kprobe:vfs_read")
    check_verified(guest.profile(*VERIFY, "-e", ",".join(events),
                                 *loops("open 1000", "ping-pong 1000")))


@X86
def test_cache_serves_tracepoints_whose_fields_are_read(guest):
    check_verified(guest.profile(*VERIFY, *ALLOCATIONS, "--weight", "bytes_req",
                                 *loops("open 2000")))


@X86
def test_return_trampolines_are_left_to_the_kernel_with_a_warning(guest):
    """One allocation of each open() is under a kretprobe, and the others under a graph tracer."""
    with tracing(guest, f"{kretprobe_on('do_sys_openat2')}; {graph_tracer_on('alloc_empty_file')}"):
        profile = guest.profile(*VERIFY, *ALLOCATIONS, *loops("open 1000"))
    check_exact(profile)
    assert profile.under("do_sys_openat2", "path_openat", "alloc_empty_file") >= 1000
    assert profile.under("do_syscall_64", "do_sys_openat2") >= 2000
    assert profile.under("return_to_handler") == profile.under("arch_rethook_trampoline") == 0
    assert profile.stats["unwinder"]["kernel"] >= 2000
    assert profile.stats["unwinder"]["cached"] > 0
    assert profile.stderr.count("a kretprobe or the function graph tracer") == 1


@X86
@pytest.mark.parametrize("tracer", [kretprobe_on, graph_tracer_on])
def test_a_return_trampoline_on_the_proofs_own_path_does_no_harm(guest, tracer):
    with tracing(guest, tracer("__sys_bpf")):
        check_verified(guest.profile(*VERIFY, *ALLOCATIONS, *loops("open 200")))


@X86
def test_cache_serves_a_probe_in_a_module(guest):
    with guest.modules("brd rd_nr=1"):
        profile = guest.profile(*VERIFY, "-e", "kprobe:brd:brd_submit_bio", "--", "dd",
                                "if=/dev/zero", "of=/dev/ram0", "bs=4k", "count=500",
                                "oflag=direct")
    check_verified(profile)
    assert profile.under("vfs_write", "brd_submit_bio") == 500


@X86
def test_cache_serves_allocations_under_xfs(guest):
    with mounted_xfs(guest, "/tmp/xfs"):
        for without in ("", "direct-loads"):
            profile = guest.profile(
                *VERIFY, *ALLOCATIONS, "-e", "kmem:kmalloc", "--", "sh", "-c",
                "cd /tmp/xfs; for i in $(seq 100); do echo $i >$i; done; sync; rm *; sync",
                without=without)
            check_verified(profile)
            assert profile.under("path_openat", "xfs_create") >= 100


@X86
@pytest.mark.parametrize("mode, frames", [(1, {"blk_done_softirq", "blk_complete_reqs"}),
                                          (2, {"null_cmd_timer_expired"})],
                         ids=["softirq", "timer"])
def test_cache_serves_block_completion(guest, mode, frames):
    with guest.modules("configfs", f"null_blk irqmode={mode} poll_queues=0"), \
            guest.recording(*VERIFY, "-e", "block:block_rq_complete") as running:
        # Far apart, so that no two requests are merged.
        guest.run("for i in 1 2; do dd if=/dev/nullb0 of=/dev/null bs=4k count=500 iflag=direct "
                  "skip=${i}0000 & done; wait")
        profile = running.stop()
    check_verified(profile)
    assert sum(count for stack, count in profile.stacks.items() if frames & set(stack)) == 1000


@X86
def test_modules_with_different_frames_take_one_address_in_turn(guest):
    for name, size in (("low", 128), ("big", 512)):
        guest.put(f"/modules/{name}.ko", frame_module.build(guest.kernel, name, size))
    turns, owners = Counter(), defaultdict(set)
    with guest.recording(*VERIFY, "-e", "kmem:kfree", "--comm", "tee") as running:
        for name in ("low", "big", "big", "low", "low", "big") * 2:
            guest.run(f"insmod /modules/{name}.ko")
            guest.run(f"until grep -q '^State:.S' /proc/{running.job.pid}/status; do sleep 0.05;"
                      f"done; echo 1 | tee /sys/module/{name}/parameters/run")
            owners[guest.run(f"cat /sys/module/{name}/sections/.text").stdout].add(name)
            guest.run(f"rmmod {name}")
            turns[name] += 1
        profile = running.stop()
    assert {"low", "big"} in owners.values()
    check_verified(profile)
    for name, count in turns.items():
        frame = f"{name}_frame"
        # An interrupt may free memory on top of it.
        interrupted = profile.under(frame, "handle_softirqs")
        assert profile.under("param_attr_store", frame) - interrupted == count * frame_module.CALLS


@X86
def test_cache_serves_stacks_through_a_bpf_trampoline(guest):
    profile = guest.profile(*VERIFY, *ALLOCATIONS, "--comm", "hot_events", "--", "under_fexit",
                            "do_sys_openat2", "hot_events", "open", 1000)
    check_verified(profile)
    assert sum(count for stack, count in profile.stacks.items()
               if any(frame.startswith("bpf_trampoline") for frame in stack)) >= 2000


@X86
def test_cache_serves_interrupts_under_an_ftrace_trampoline(guest):
    with tracing(guest, "echo '*path*' '*file*' '*open*' >set_ftrace_filter;"
                        "echo function >current_tracer"):
        # By the clock, so that a fast host too has many more interrupts than rules to learn.
        with guest.background("hot_events open 1000000000"):
            profile = guest.profile(*VERIFY, "-e", "timer:hrtimer_expire_entry", "--comm",
                                    "hot_events", "-d", 3)
    check_verified(profile)
    assert profile.under("ftrace_trampoline") > 0.1 * profile.total


@X86
@pytest.mark.parametrize("event, kind", [("net:netif_receive_skb", "datagram"),
                                         ("timer:hrtimer_expire_entry", "timer")])
def test_cache_serves_softirqs_and_interrupts(guest, event, kind):
    check_verified(guest.profile(*VERIFY, "-e", event, *loops(f"{kind} 1000")))


@pytest.mark.guests("x86_64-6.12")
def test_the_kernels_depth_limit_holds(guest):
    limit, setting = 16, "/proc/sys/kernel/perf_event_max_stack"
    usual = guest.run(f"cat {setting}; echo {limit} >{setting}").stdout.strip()
    try:
        profile = guest.profile(*VERIFY, "-e", "net:netif_rx", *loops("datagram 100"))
    finally:
        guest.run(f"echo {usual} >{setting}")
    check_exact(profile)
    assert profile.under("[truncated]") == 100


@X86
def test_without_the_jit_the_kernel_unwinds(guest):
    guest.run("echo 0 >/proc/sys/net/core/bpf_jit_enable")
    try:
        profile = guest.profile("-K", *ALLOCATIONS, "--", "true")
        refusal = guest.run("kprobe-prof -K --kernel-unwinder cached -e sched:sched_switch -- true",
                            status=1)
    finally:
        guest.run("echo 1 >/proc/sys/net/core/bpf_jit_enable")
    assert profile.stats["unwinder"]["cached"] == 0
    assert profile.under("do_syscall_64") > 0
    assert profile.stderr.count("the cached unwinder is off") == 1
    assert "JIT is off" in profile.stderr
    assert "the cached unwinder cannot be used: the BPF JIT is off" in refusal.stderr


@pytest.mark.guests("arm64-6.12", "s390x-6.1", "powerpc64le")
def test_other_architectures_use_the_kernels_unwinder(guest):
    stats = guest.profile("-K", *ALLOCATIONS, "--", "true").stats
    assert stats["unwinder"] == {"cached": 0, "kernel": stats["seen"], "mismatched": 0}

    refusal = guest.run("kprobe-prof --kernel-unwinder cached -e sched:sched_switch -- true",
                        status=1)
    assert "x86-64 only" in refusal.stderr
