"""The cached unwinder on other kernels, and beside what only a guest may switch on."""
import pytest

from support.unwinder import VERIFY, check_exact, check_verified

X86 = pytest.mark.guests("x86_64-6.1", "x86_64-6.12")
ALLOCATIONS = ("-e", "kmem:kmem_cache_alloc")
TRACEFS = "mkdir -p /tmp/tracing; mount -t tracefs none /tmp/tracing; cd /tmp/tracing"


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
def test_return_trampolines_are_left_to_the_kernel(guest):
    """One allocation of each open() is under a kretprobe, and the others under a graph tracer."""
    guest.run(f"{TRACEFS}; echo r:returns getname_flags >kprobe_events;"
              "echo 1 >events/kprobes/returns/enable;"
              "echo alloc_empty_file >set_ftrace_filter; echo function_graph >current_tracer")
    try:
        profile = guest.profile(*VERIFY, *ALLOCATIONS, *loops("open 200"))
    finally:
        guest.run("cd /tmp/tracing; echo nop >current_tracer; echo >set_ftrace_filter;"
                  "echo 0 >events/kprobes/returns/enable; echo >kprobe_events;"
                  "cd /; umount /tmp/tracing; rmdir /tmp/tracing")
    check_exact(profile)
    assert profile.under("do_sys_openat2", "path_openat", "alloc_empty_file") >= 200
    assert profile.under("do_syscall_64", "do_sys_openat2") >= 400
    assert profile.under("return_to_handler") == profile.under("arch_rethook_trampoline") == 0
    assert profile.stats["unwinder"]["kernel"] >= 400
    assert profile.stats["unwinder"]["cached"] > 0


@X86
def test_module_frames_are_left_to_the_kernel(guest):
    guest.run("insmod /modules/brd.ko rd_nr=1")
    try:
        profile = guest.profile(*VERIFY, "-e", "kmem:mm_page_alloc", "--", "dd", "if=/dev/zero",
                                "of=/dev/ram0", "bs=4k", "count=200", "conv=fsync")
    finally:
        guest.run("rmmod brd")
    check_exact(profile)
    assert profile.stats["unwinder"]["kernel"] >= profile.under("brd_submit_bio") >= 200


@pytest.mark.guests("x86_64-6.12")
def test_the_kernels_depth_limit_holds(guest):
    limit, setting = 16, "/proc/sys/kernel/perf_event_max_stack"
    usual = guest.run(f"cat {setting}; echo {limit} >{setting}; ip link set lo up").stdout.strip()
    try:
        profile = guest.profile(*VERIFY, "-e", "net:netif_rx", *loops("datagram 100"))
    finally:
        guest.run(f"echo {usual} >{setting}; ip link set lo down")
    check_exact(profile)
    assert profile.under("[truncated]") == 100


@X86
def test_without_the_jit_the_kernel_unwinds(guest):
    """Linux 6.12 refuses the direct loads. Linux 6.1 takes the code, which then fails its proof."""
    guest.run("echo 0 >/proc/sys/net/core/bpf_jit_enable")
    try:
        profile = guest.profile("-K", *ALLOCATIONS, "--", "true")
        refusal = guest.run("kprobe-prof -K --kernel-unwinder cached -e sched:sched_switch -- true",
                            status=1)
    finally:
        guest.run("echo 1 >/proc/sys/net/core/bpf_jit_enable")
    assert profile.stats["unwinder"]["cached"] == 0
    assert profile.under("do_syscall_64") > 0
    assert "the cached unwinder cannot be used" in refusal.stderr


@pytest.mark.guests("arm64-6.12", "s390x-6.1")
def test_other_architectures_use_the_kernels_unwinder(guest):
    stats = guest.profile("-K", *ALLOCATIONS, "--", "true").stats
    assert stats["unwinder"] == {"cached": 0, "kernel": stats["seen"], "mismatched": 0}

    refusal = guest.run("kprobe-prof --kernel-unwinder cached -e sched:sched_switch -- true",
                        status=1)
    assert "x86-64 only" in refusal.stderr
