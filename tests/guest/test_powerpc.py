"""ppc64le, whose kernel mixes registers and markers into the stacks that it gives."""
import pytest

from support.kernel_names import disagreements, frames_in, questions_about, still_loaded

pytestmark = pytest.mark.guests("powerpc64le")
WORK = ("--", "sh", "-c", "ls -lR /proc/sys/net >/dev/null; hot_events open 3000; "
        "hot_events ping-pong 300; hot_events timer 50; sleep 0.1")


@pytest.mark.parametrize("event, callers", [
    ("cpu", ("do_sys_openat2", "do_filp_open", "path_openat")),
    ("kmem:kmem_cache_alloc", ("do_sys_openat2", "do_filp_open", "path_openat")),
    ("off-cpu", ("do_nanosleep", "schedule", "__schedule"))])
def test_every_frame_agrees_with_the_kernel(guest, event, callers):
    profile = guest.profile("-K", "-e", event, *(["-F", 499] if event == "cpu" else []),
                            "-o", "power.pb.gz", *WORK)
    frames = still_loaded(frames_in(guest.get("power.pb.gz")))
    answers = guest.run("rm power.pb.gz; kernel_says", stdin=questions_about(frames)).stdout
    assert len(frames) > 20 and not profile.under("[unknown]")
    assert not disagreements(frames, answers, guest.get("/proc/kallsyms").decode())

    # A stale link register or slot would show as a frame out of place, or as one twice.
    stacks = [stack for stack in profile.stacks if callers[-1] in stack and callers[0] in stack]
    assert stacks
    for stack in stacks:
        start = stack.index(callers[0])
        assert stack[start:start + len(callers)] == callers, stack
        assert stack.count(callers[-1]) == 1, stack


def test_each_kprobe_counts_for_its_own_event(guest):
    """Calls from within the kernel skip a function's first two instructions."""
    result = guest.profile("-K", "-e", "kprobe:read_zero", "-e", "kprobe:do_sys_openat2", "--",
                           "sh", "-c", "timed_calls reads 1000; timed_calls opens 300")
    assert result.under("kprobe:read_zero") == result.under("vfs_read", "read_zero") == 1000
    assert result.under("kprobe:do_sys_openat2", "timed_calls", "do_sys_openat2") == 1 + 300
