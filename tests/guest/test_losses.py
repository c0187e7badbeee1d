"""Losses against the workload's own counts, where that takes a kernel of one's own."""
import contextlib
import signal

import pytest

ONE_KERNEL = pytest.mark.guests("x86_64-6.12", exactly=True)
GETPPID = ("-K", "-e", "syscalls:sys_enter_getppid")
ONLINE = "/sys/devices/system/cpu/cpu1/online"


@contextlib.contextmanager
def paused(guest, running):
    guest.run(f"""
        cd /proc/{running.job.pid}
        until grep -q poll stack; do sleep 0.05; done
        kill -STOP {running.job.pid}
        until grep -q stopped status; do sleep 0.05; done""")
    yield
    running.job.send_signal(signal.SIGCONT)


@ONE_KERNEL
@pytest.mark.parametrize("held, reason", [("all", "nested"), ("record", "stalled")])
def test_hits_behind_a_program_that_does_not_finish(guest, held, reason):
    with guest.recording(*GETPPID, "--comm", "first,second") as running:
        with paused(guest, running):
            guest.run(f"taskset 1 getppid 20 first; hold_context {held}; "
                      "taskset 1 getppid 300 second; taskset 2 getppid 1 second")
        result = running.stop()
    assert (result.stats["recorded"], result.stats["lost"]) == (21, {reason: 300})


@pytest.mark.guests("x86_64-6.1", "x86_64-6.12")
def test_hits_that_the_kernel_skips_are_counted_or_doubted(guest):
    with guest.recording("-K", "-e", "kprobe:array_map_update_elem") as running:
        guest.run("map_updates 25")
        result = running.stop()
    assert "none lost" not in result.stderr
    if guest.name == "x86_64-6.1":
        assert result.stats["cannot_know"] == {"nested": 1}
        assert "cannot know of nested hits" in result.stderr
        assert "cannot_know" not in guest.profile("-e", "sched:sched_switch", "-d", 0.1).stats
    else:
        assert result.stats["lost"] == {"nested": 25} and "cannot_know" not in result.stats


@ONE_KERNEL
def test_stacks_that_the_kernel_does_not_give(guest):
    """It walks one stack at a time, and the probed function is part of the tracepoint's walk."""
    renames = "for i in $(seq 30); do printf loop >/proc/self/comm; done"
    result = guest.profile("-K", "--kernel-unwinder", "kernel", "-e", "task:task_rename", "-e",
                           "kprobe:perf_callchain_kernel", "--comm", "loop", "--", "sh", "-c",
                           renames)
    # The first rename fires under the old name.
    assert result.under("task:task_rename") == 29
    assert result.stats["lost"]["stack unreadable"] == 29


@ONE_KERNEL
def test_ticks_are_missed_only_while_a_cpu_that_came_online_waits_for_us(guest):
    def seconds(script):
        times = guest.run(f"cat /proc/uptime; {script}; cat /proc/uptime").stdout.split()
        return float(times[2]) - float(times[0])

    try:
        with guest.recording("-K", "-F", 100) as running:
            with paused(guest, running):
                longest = seconds(f"echo 0 >{ONLINE}; echo 1 >{ONLINE}; sleep 1; echo 0 >{ONLINE}")
                guest.run("sleep 1")
            result = running.stop()
    finally:
        guest.run(f"echo 1 >{ONLINE}")
    assert 100 <= result.stats["hotplug_ticks"] <= 100 * longest
    assert "CPU 1 was online for" in result.stderr and "none lost" not in result.stderr

    with guest.recording("-K", "-F", 100) as running:
        with paused(guest, running):
            guest.run(f"echo 0 >{ONLINE}; echo 1 >{ONLINE}; sleep 1")
        assert running.stop().stats["hotplug_ticks"] >= 100


@ONE_KERNEL
def test_a_driver_that_asks_to_hear_of_hot_plug_is_no_hot_plug(guest):
    with guest.recording("-K", "-e", "cpu", "-e", "cpuhp:cpuhp_enter") as running:
        with paused(guest, running), guest.modules("msr", "cpuid"):
            guest.run("sleep 0.3")
        result = running.stop()
    assert result.under("cpuhp:cpuhp_enter") > 0
    assert "hotplug_ticks" not in result.stats and "was online" not in result.stderr


@ONE_KERNEL
def test_a_command_brings_the_thread_of_vhost(guest):
    with guest.modules("tun", "tap", "vhost_iotlb", "vhost", "vhost_net"):
        result = guest.profile("-K", "-e", "sched:sched_process_exit", "--", "kernel_worker",
                               "vhost")
    assert sorted(stack[0][:6] for stack in result.stacks) == ["kernel", "vhost-"]
