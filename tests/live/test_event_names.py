"""Naming events, `list`, `check`, and tracefs where it is not mounted."""
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.program import PROGRAM, TIMEOUT, profile, recording, run, workload
from support.tools import output_of

EXIT = "sched:sched_process_exit"


def listed(*arguments):
    return [line.split()[0] for line in run("list", *arguments).stdout.splitlines()]


@pytest.mark.parametrize("spec, message", [
    ("sched:sched_swich", "no tracepoint 'sched:sched_swich'; did you mean 'sched:sched_switch'? "
                          "(see 'kprobe-prof list')"),
    ("kmem:sched_switch", "did you mean 'sched:sched_switch'?"),
    ("sched_switch", "did you mean 'sched:sched_switch'?"),
    ("offcpu", "did you mean 'off-cpu'?"),
    ("page-fault", "did you mean 'page-faults'?"),
    ("sched:nothing_*", "no tracepoint matches"),
    ("sched:../sched/sched_switch", "no tracepoint"),
    ("sched:", "'sched:*'"),
    ("cycles:u", "leave out ':u'"),
    ("cpu,", "no event ''"),
    ("kretprobe:vfs_read", "'kprobe:vfs_read' only counts it"),
    ("x" * 5000, "no event 'xxx"),
], ids=lambda text: text[:24])
def test_an_unknown_event_gets_one_line(spec, message):
    (line,) = run("-d", 1, "-e", spec, status=2).stderr.splitlines()
    assert message in line


def test_an_event_named_twice_counts_once():
    result = profile("-K", "-e", EXIT, "-e", f"tracepoint:{EXIT}", "-e", "*:sched_process_exi?",
                     "--", "true")
    assert result.total == 1


def test_a_software_event_by_its_alias():
    result = profile("-K", "-e", "faults", "-e", EXIT, "--period", 1, "--", workload("known_calls"))
    assert result.under("page-faults") > 10


def test_list_and_attaching_agree_on_hardware_events():
    done = run("-K", "-d", "1ms", "-e", "cycles", status=None)
    offered = "cycles" in listed()
    assert done.returncode == (0 if offered else 1)
    assert offered or "PMU" in done.stderr


def test_list_and_attaching_agree_on_kprobes():
    done = run("-K", "-d", "1ms", "-e", "kprobe:vfs_fsync_range", status=None)
    offered = "kprobe:FUNCTION" in listed()
    assert done.returncode == (0 if offered else 1)
    assert offered or re.search("has no kprobes .*; use a tracepoint", done.stderr)


def test_list_has_every_kind_of_event():
    assert {"cpu", "off-cpu", "page-faults", EXIT, "syscalls:sys_enter_write"} <= set(listed())
    assert all(name.startswith("sched:") for name in listed("sched:*"))
    assert "syscalls:sys_enter_openat" in listed("openat")
    assert "did you mean" in run("list", "sched:sched_swich", status=1).stderr


def test_list_shows_fields_and_the_names_of_values():
    assert run("list", "syscalls:sys_enter_write").stdout.split()[2:] == \
        ["fd:u32", "buf:string", "count:u64"]
    assert "    prev_state: D = 2\n" in run("list", "sched:sched_switch").stdout


def test_check_tries_the_features():
    report = run("check").stdout
    for subject in ("BPF tracing programs", "CPU profiles", "tracepoints", "blocked time",
                    "system call tracepoints", "user stacks"):
        assert re.search(f"^  ok +{subject}", report, re.M), report
    assert not re.search(r"^  no .*\n(?! {8}\S)", report, re.M), "each 'no' has a reason"


def test_no_mount_appears_even_after_sigkill():
    def tracefs_mounts(pid="self"):
        return Path(f"/proc/{pid}/mounts").read_text().count("tracefs")

    before = tracefs_mounts()
    with recording("-K", "-e", "syscalls:sys_enter_getppid") as running:
        assert tracefs_mounts(running.process.pid) == before
        running.process.send_signal(signal.SIGKILL)
        running.process.wait(TIMEOUT)
    assert tracefs_mounts() == before


@pytest.mark.parametrize("wrapper, cause", [
    (["unshare", "--map-root-user"], "user namespace"),
    ([workload("without_bpf")], "seccomp filter"),
], ids=["user-namespace", "seccomp"])
def test_what_confines_root_is_named(wrapper, cause):
    done = subprocess.run([*wrapper, PROGRAM, "-d", "1"], text=True, capture_output=True,
                          timeout=TIMEOUT, check=False)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert cause in line


def test_check_gives_a_failed_features_minimum_on_an_older_kernel():
    def fentry_line(*prefix):
        report = output_of(*prefix, "env", "KPROBE_PROF_WITHOUT=fentry", PROGRAM, "check")
        return re.search(r"^  no +fentry.*", re.sub(r"\n {8}", " ", report), re.M)[0]

    assert "needs Linux" not in fentry_line()
    assert "needs Linux 5.17 or later, and this is 2.6." in fentry_line("setarch", "--uname-2.6")
