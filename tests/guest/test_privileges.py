"""Users other than root, and the settings that get in a profiler's way."""
import contextlib
import re

import pytest

from support.program import parse_folded

pytestmark = pytest.mark.guests("x86_64-6.12")

DAC_READ_SEARCH, SYSLOG, PERFMON, BPF = (1 << bit for bit in (2, 34, 38, 39))
ENOUGH = BPF | PERFMON | SYSLOG


@contextlib.contextmanager
def sysctl(guest, name, value):
    path = f"/proc/sys/kernel/{name}"
    old = guest.run(f"cat {path}; echo {value} >{path}").stdout.strip()
    try:
        yield
    finally:
        guest.run(f"echo {old} >{path}")


@pytest.fixture(name="as_nobody")
def unprivileged(guest):
    """Runs the program with these capabilities, under upstream's perf_event_paranoid."""
    def run(capabilities, arguments, status=0):
        return guest.run(f"as_nobody {capabilities:x} kprobe-prof {arguments}", status=status)

    with sysctl(guest, "perf_event_paranoid", 2):
        yield run


@pytest.mark.parametrize("capabilities, event, message", [
    (0, "cpu", "lacks CAP_BPF and CAP_PERFMON; run it with sudo"),
    (0, "sched:sched_switch", "lacks CAP_BPF and CAP_PERFMON"),
    (0, "kprobe:vfs_read", "lacks CAP_BPF and CAP_PERFMON"),
    (BPF | SYSLOG, "cpu", "lacks CAP_PERFMON;"),
    (BPF | PERFMON, "cpu", "CAP_SYSLOG"),
    (ENOUGH, "syscalls:sys_enter_write", "since tracefs is not mounted"),
], ids=["none", "none-tracepoint", "none-kprobe", "no-perfmon", "no-syslog", "no-tracefs"])
def test_what_is_missing_is_named(as_nobody, capabilities, event, message):
    (line,) = as_nobody(capabilities, f"-d 1 -e {event}", status=1).stderr.splitlines()
    assert message in line


def test_three_capabilities_are_enough(as_nobody):
    done = as_nobody(ENOUGH, "-e cpu,off-cpu,sched:sched_process_exit,kprobe:read_zero -- "
                             "dd if=/dev/zero of=/dev/null bs=1 count=50")
    totals = {}
    for stack, count in parse_folded(done.stdout).items():
        totals[stack[0], stack[-1]] = totals.get((stack[0], stack[-1]), 0) + count
    assert totals["kprobe:read_zero", "read_zero"] == 50
    assert totals["sched:sched_process_exit", "do_exit"] == 1


def test_without_tracefs_names_come_from_btf(as_nobody):
    assert "did you mean '*:sched_switch'?" in \
        as_nobody(ENOUGH, "-d 1 -e sched:sched_swich", status=2).stderr


def test_a_mounted_tracefs_serves_a_user_who_may_read_it(guest, as_nobody):
    guest.run("mkdir /tmp/tracing; mount -t tracefs none /tmp/tracing")
    try:
        assert "CAP_DAC_READ_SEARCH" in \
            as_nobody(ENOUGH, "-e syscalls:sys_enter_write -d 1", status=1).stderr
        done = as_nobody(ENOUGH | DAC_READ_SEARCH,
                         "-K -e syscalls:sys_enter_write --where fd==8 -- known_calls")
    finally:
        guest.run("umount /tmp/tracing; rmdir /tmp/tracing")
    assert sum(parse_folded(done.stdout).values()) == 100


def test_check_without_privileges_gives_the_fix(as_nobody):
    report = as_nobody(0, "check", status=1).stdout
    assert re.search(r"FAIL +BPF tracing programs\n.*CAP_BPF.*setcap", report, re.S), report
    assert re.search(r"^  - +kprobes", report, re.M)


@pytest.mark.guests("x86_64-6.1")
def test_debians_paranoia_level_is_named(guest):
    with sysctl(guest, "perf_event_paranoid", 3):
        done = guest.run(f"as_nobody {ENOUGH:x} kprobe-prof -d 1", status=1)
    assert "kernel.perf_event_paranoid above 2" in done.stderr


def test_hidden_addresses_stop_even_root(guest):
    with sysctl(guest, "kptr_restrict", 2):
        (line,) = guest.run("kprobe-prof -d 1", status=1).stderr.splitlines()
        report = guest.run("kprobe-prof check", status=1).stdout
    assert line == ("kprobe-prof: kernel addresses are hidden (kernel.kptr_restrict = 2); set it "
                    "to 1 to name kernel frames")
    assert re.search(r"FAIL +kernel addresses\n.*kptr_restrict = 2", report)
