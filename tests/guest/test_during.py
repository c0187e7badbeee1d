"""--during on each kernel: its verifier, and the events and calls that the host lacks."""
import pytest

from support.during import calls_of
from support.waits import wakers_of, woken_by

SEVENS = "dd if=/dev/zero of=/dev/null bs=7 count=200; dd if=/dev/zero of=/dev/null bs=9 count=50"


@pytest.mark.guests("x86_64-6.1", exactly=True)
def test_system_calls_are_chosen_by_their_result_without_btf(guest):
    with guest.without_btf():
        result = guest.profile("-K", "-e", "raw_syscalls:sys_exit", "-e", "timer:hrtimer_start",
                               "--during", "syscall:clock_nanosleep", "--where", "ret == 0", "--",
                               "requests", "x20", "w1", "p100")
    assert calls_of(result) == (20, 20) and result.lost == 0
    assert result.under("timer:hrtimer_start", "do_nanosleep") >= 20
    assert result.under("raw_syscalls:sys_exit") in (0, 20)


@pytest.mark.timed
@pytest.mark.guests("x86_64-6.1")
def test_every_timed_event_at_once(guest):
    result = guest.profile("-e", "cpu,off-cpu,lock-wait,syscall:clock_nanosleep", "--wakers",
                           "--user-unwinder", "dwarf", "--during", "syscall:clock_nanosleep",
                           "--where", "ret == 0 && duration > 300000", "--", "requests", "x10",
                           "w1", "w400")
    time = result.stats["during"]["kept_ns"] / 1000
    kept, calls = calls_of(result)
    # On a busy machine, a short sleep can be slow too.
    assert 1 <= kept < calls == 11 and time > 300_000 * kept
    assert result.under("syscall:clock_nanosleep") == pytest.approx(time, rel=0.1)
    assert result.under("off-cpu") == pytest.approx(time, rel=0.1)
    assert woken_by(wakers_of(result), "[timer]") > 300_000


@pytest.mark.guests("arm64-6.12")
def test_kprobes_inside_a_kernel_function(guest):
    result = guest.profile("-K", "-e", "kprobe:read_zero", "--during", "call:vfs_read", "--where",
                           "ret == 7", "--", "sh", "-c", SEVENS)
    assert result.under("vfs_read", "read_zero") == result.total == 200
    assert calls_of(result)[0] == 200


@pytest.mark.guests("x86_64-6.12")
def test_a_kernel_function_inside_a_system_call(guest):
    result = guest.profile("-K", "-e", "call:read_zero", "--split", "ret", "--value", "hits",
                           "--during", "syscall:read", "--where", "ret == 9", "--", "sh", "-c",
                           SEVENS)
    assert result.under("read_zero", "[ret=9]") == result.total == 50


@pytest.mark.guests("x86_64-6.12")
def test_a_recursive_user_function(guest):
    path = guest.run("which requests").stdout.strip()
    result = guest.profile("-K", "-e", "raw_syscalls:sys_enter", "--during", f"call:{path}:request",
                           "--where", "ret == 1", "--", "requests",
                           *"p1 [ p10 [ p100 ]1 [ p1000 ]0 ]0 [ d20 [ d3 ]0 ]1".split())
    assert calls_of(result) == (2, 5)
    # Some kernels return from a probed function by a system call.
    assert 123 <= result.total <= 133
