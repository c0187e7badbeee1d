"""Wakers and CPU limits, whose code differs between kernels and architectures."""
import contextlib
import re
import time

import pytest

from support.waits import RUN_QUEUE, THROTTLED, near, wakers_of, woken_by

pytestmark = pytest.mark.timed

WAKERS = ("-e", "off-cpu", "--wakers")
WITH_BTF = pytest.mark.guests("x86_64", "aarch64", "powerpc64le")


@WITH_BTF
def test_a_sender_is_blamed_and_a_bystander_is_not(guest):
    with guest.background("exec taskset 1 waits spinner 600000"):
        result = guest.profile(*WAKERS, "--", "taskset", 1, "waits", "receiver", 10)
    packets = wakers_of(result, "receiver", "udp_recvmsg")
    assert {waker[0] for waker in packets} == {"sender"}
    assert woken_by(packets, "sender", "main", "udp_sendmsg", "net_rx_action") > 0
    sleeps = wakers_of(result, "sender", "do_nanosleep")
    assert {waker[0] for waker in sleeps} == {"[timer]"}
    assert not any("main" in waker for waker in sleeps)


@WITH_BTF
def test_a_device_wakes_by_an_interrupt(guest):
    # The harness's agent waits for the host's next request on a virtio port.
    with guest.recording(*WAKERS, "--comm", "agent") as running:
        for _ in range(3):
            time.sleep(0.2)  # or the request can be there before the agent waits for it
            guest.run("true")
        wakers = wakers_of(running.stop(), "agent")
    by_device = {waker[0] for waker in wakers if "vring_interrupt" in waker}
    # PREEMPT_RT runs the handler in a thread.
    assert by_device and all(name == "[interrupt]" or name.startswith("irq/") for name in by_device)


@contextlib.contextmanager
def cpu_limit(guest):
    """/cgroup/limited gets a fifth of a CPU, and has a child with no limit of its own."""
    guest.run("mkdir -p /cgroup; mount -t cgroup2 none /cgroup; cd /cgroup; "
              "mkdir -p limited/child; echo +cpu >cgroup.subtree_control; "
              "echo +cpu >limited/cgroup.subtree_control; echo 20000 100000 >limited/cpu.max")
    try:
        yield
    finally:
        guest.run("rmdir /cgroup/limited/child /cgroup/limited; "
                  "echo -cpu >/cgroup/cgroup.subtree_control; umount /cgroup")


@pytest.mark.guests("x86_64")
@pytest.mark.parametrize("has_rival", [False, True])
def test_throttled_time_is_what_the_cgroup_counted(guest, has_rival):
    rival = guest.background("exec taskset 1 waits spinner 600000")
    with cpu_limit(guest), rival if has_rival else contextlib.nullcontext():
        result = guest.profile("-K", "-e", "off-cpu", "--state", "R", "--", "taskset", 1, "sh",
                               "-c", "echo $$ >/cgroup/limited/child/cgroup.procs; "
                               "exec waits spinner 2000")
        counts = guest.run("cat /cgroup/limited/cpu.stat").stdout
    throttled = int(re.findall(r"throttled_usec (\d+)", counts)[0])
    assert throttled > 500_000 and near(result.under(THROTTLED), throttled, 0.1), result.stacks
    assert not has_rival or result.under("spinner", RUN_QUEUE) > throttled / 10
