"""Kprobes, through kprobe.multi and one by one."""
import re
from collections import Counter

import pytest

from support.tracefs import graph_tracer_on, kretprobe_on, tracing

X86 = ("x86_64-6.1", "x86_64-6.12")
READ_ZERO = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=1000")


def tracing_file(guest, name):
    return guest.run("unshare -m sh -ec 'mount -t tracefs none /sys/kernel/tracing; "
                     f"cat /sys/kernel/tracing/{name}'").stdout


def hooked(guest):
    """The functions that ftrace calls out from, as it does for both kinds of kprobe on x86."""
    lines = tracing_file(guest, "enabled_functions").splitlines()
    return Counter(line.split()[0] for line in lines if not line[0].isspace())


@pytest.mark.guests(*X86, "arm64-6.12")
def test_every_call_is_counted_with_its_caller(guest):
    result = guest.profile("-K", "-e", "kprobe:read_zero", "--", *READ_ZERO)
    assert (result.total, result.lost) == (1000, 0)
    assert {stack[-2:] for stack in result.stacks} == {("vfs_read", "read_zero")}


@pytest.mark.guests(*X86, "arm64-6.12")
def test_a_return_trampoline_is_no_caller(guest):
    """A frame-pointer unwinder misses the caller, so there it is unknown."""
    with guest.recording("-K", "-e", "kprobe:read_zero", "--comm", "dd") as running:
        for tracer in (kretprobe_on, graph_tracer_on):
            with tracing(guest, tracer("read_zero")):
                guest.run(" ".join(READ_ZERO))
        result = running.stop()
    callers = {"vfs_read"} | ({"[unknown]"} if guest.kernel.machine.cpu == "aarch64" else set())
    assert result.total == 2000
    assert {stack[-3:] for stack in result.stacks} <= {
        ("ksys_read", caller, "read_zero") for caller in callers}


@pytest.mark.guests("x86_64-6.1", exactly=True)
def test_a_reloaded_module_is_probed_again(guest):
    load = "insmod /modules/brd.ko rd_nr=1 rd_size=1024"
    guest.run(load)
    with guest.recording("-K", "-e", "kprobe:brd_submit_bio") as running:
        for _ in range(3):
            while "brd_submit_bio" not in hooked(guest):
                assert running.job.poll() is None
            guest.run("dd if=/dev/zero of=/dev/ram0 bs=4k count=100 oflag=direct;"
                      f"rmmod brd; {load}")
        result = running.stop()
    guest.run("rmmod brd")
    assert result.under("brd_submit_bio") == 300
    assert result.stderr.count("module brd was loaded again") == 1
    assert "none lost" not in result.stderr
    assert result.stats["cannot_know"]["probes"] == 1


@pytest.mark.guests("x86_64-6.12")
def test_a_probe_keeps_its_module_loaded(guest):
    with guest.modules("brd"), guest.recording("-K", "-e", "kprobe:brd_submit_bio") as running:
        guest.run("rmmod brd", status=1)
        running.stop()


@pytest.mark.guests(*X86)
def test_probes_that_are_switched_off_are_not_taken_for_silence(guest):
    with guest.recording("-K", "-e", "kprobe:read_zero") as running:
        guest.run("sysctl -w kernel.ftrace_enabled=0")
        try:
            refusal = guest.run("kprobe-prof -K -e kprobe:read_zero -- true", status=1)
            result = running.stop()
        finally:
            guest.emulator.stop()  # Linux 6.1 shuts ftrace down for good after this
    assert "would never fire, because kernel.ftrace_enabled is 0" in refusal.stderr
    assert result.stderr.count("kernel.ftrace_enabled was set to 0") == 1
    assert result.stats["cannot_know"]["probes"] == 1


@pytest.mark.guests("x86_64-6.12")
def test_a_wide_glob_attaches_and_detaches(guest):
    before = hooked(guest)
    with guest.recording("-K", "-e", "kprobe:tcp_*") as running:
        during = hooked(guest) - before
        guest.run("cat /proc/net/tcp")
        result = running.stop()
    assert len(during) > 200
    assert not [name for name in during if ".cold" in name or not name.startswith("tcp_")]
    assert result.under("tcp_seq_start") > 0
    assert hooked(guest) == before
    assert tracing_file(guest, "kprobe_events") == ""


@pytest.mark.guests("x86_64-6.1")
def test_a_plain_name_finds_clones_and_namesakes(guest):
    symbols = guest.run(r"grep -E ' [tT] (type_show|tcp_.*\.isra\.0)$' /proc/kallsyms").stdout
    names = Counter(line.split()[2] for line in symbols.splitlines())
    clone = next(name for name in names if name.endswith(".isra.0") and name.count(".") == 2)
    assert names["type_show"] > 1
    before = hooked(guest)
    with guest.recording("-K", "-e", f"kprobe:type_show,kprobe:{clone.split('.')[0]}") as running:
        during = hooked(guest) - before
        running.job.kill()
    assert (during["type_show"], during[clone]) == (names["type_show"], 1)
    assert hooked(guest) == before, "nothing remains after SIGKILL"


@pytest.mark.guests("x86_64-6.1")
def test_a_module_an_alias_and_a_refused_function(guest):
    """getppid has three names, and ftrace lists one. do_syscall_64 may not be probed."""
    guest.run("insmod /modules/brd.ko rd_nr=1 rd_size=64")
    try:
        result = guest.profile("-K", "-e", "kprobe:brd:*_submit_bio", "-e", "kprobe:*_sys_getppid",
                               "-e", "kprobe:do_sys[ci]*", "--",
                               "sh", "-c",
                               "dd if=/dev/zero of=/dev/ram0 bs=4k count=1 oflag=direct")
    finally:
        guest.run("rmmod brd")
    assert result.under("kprobe:brd:*_submit_bio", "brd_submit_bio") > 0
    assert result.under("kprobe:*_sys_getppid") == 1
    assert re.search(r"does not allow a kprobe on \d+ of the \d+ .*do_syscall_64", result.stderr)


@pytest.mark.guests("x86_64-6.1")
def test_a_split_function_is_probed_once(guest):
    names = guest.run("awk '/ [tT] tcp_/ {print $3}' /proc/kallsyms").stdout.split()
    split = next(name for name in names if f"{name}.part.0" in names)
    before = hooked(guest)
    with guest.recording("-K", "-e", f"kprobe:{split}") as running:
        assert hooked(guest) - before == {split: 1}
        assert f"probe {split}.part.0" in running.stop().stderr


@pytest.mark.guests("x86_64-6.12")
@pytest.mark.parametrize("spec, status, message", [
    ("read_zro", 2, "did you mean 'kprobe:read_zero'?"),
    ("nothing:read_zero", 2, "no module 'nothing' is loaded"),
    ("read_zero+4", 2, "write kprobe:FUNCTION"),
    ("do_syscall_64", 1, "does not allow a kprobe on do_syscall_64"),
], ids=["misspelt", "module", "offset", "noinstr"])
def test_a_bad_kprobe_gets_one_line(guest, spec, status, message):
    (line,) = guest.run(f"kprobe-prof -K -d 1 -e kprobe:{spec}", status=status).stderr.splitlines()
    assert message in line
