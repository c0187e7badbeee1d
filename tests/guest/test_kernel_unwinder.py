"""The cached unwinder on the kernels that the host is not."""
import pytest

from support.unwinder import check_served, check_verified

X86 = pytest.mark.guests("x86_64-6.1", "x86_64-6.12")
VERIFY = ("-K", "--kernel-unwinder", "verify")
MIXED_WORK = ("sh", "-c", "hot_events open 1500; hot_events socket 200; hot_events ping-pong 1500")


@X86
@pytest.mark.parametrize("events", [
    ("-e", "kmem:kmem_cache_alloc", "-e", "sched:sched_switch"),
    ("-e", "kmem:kmem_cache_alloc", "--weight", "bytes_req"),
    ("-e", "off-cpu"),
    ("-e", "kprobe:vfs_read", "-e", "kprobe:do_sys_open*"),
], ids=["raw", "fields", "off-cpu", "kprobes"])
def test_cache_serves_and_agrees(guest, events):
    check_verified(guest.profile(*VERIFY, *events, "--", *MIXED_WORK))
