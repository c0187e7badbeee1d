"""The cached unwinder on the kernels that the host is not."""
import pytest

from support.unwinder import check_served, check_verified

X86 = pytest.mark.guests("x86_64-6.1", "x86_64-6.12")
VERIFY = ("-K", "--kernel-unwinder", "verify")
MIXED_WORK = ("sh", "-c", "hot_events open 1500; hot_events ping-pong 1500")


@X86
@pytest.mark.parametrize("events", [
    ("-e", "kmem:kmem_cache_alloc", "-e", "sched:sched_switch"),
    ("-e", "kmem:kmem_cache_alloc", "--weight", "bytes_req"),
    ("-e", "off-cpu"),
    ("-e", "kprobe:vfs_read", "-e", "kprobe:do_sys_open*"),
], ids=["raw", "fields", "off-cpu", "kprobes"])
def test_cache_serves_and_agrees(guest, events):
    check_verified(guest.profile(*VERIFY, *events, "--", *MIXED_WORK))


@pytest.mark.guests("arm64-6.12", "s390x-6.1")
def test_other_architectures_use_the_kernels_unwinder(guest):
    stats = guest.profile("-K", "-e", "kmem:kmem_cache_alloc", "--", "true").stats
    assert stats["unwinder"] == {"cached": 0, "kernel": stats["seen"], "mismatched": 0}

    refusal = guest.run("kprobe-prof --kernel-unwinder cached -e sched:sched_switch -- true",
                        status=1)
    assert "x86-64 only" in refusal.stderr
