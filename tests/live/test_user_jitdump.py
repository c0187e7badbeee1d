"""Names for generated code from a jitdump and after a fork, and advice where there are none."""
import re
import subprocess
from pathlib import Path

import pytest

from support.program import TIMEOUT, background, profile, recording, workload

SCRIPT = """
function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
function drive() { while (process.cpuUsage().user < 500000) fibonacci(25); }
drive();
"""
SAMPLED = ("-U", "-F", 999)
# With a /tmp of its own, so that no perf map is left behind.
PRIVATE_TMP = ("unshare", "--mount", "sh", "-ec",
               'exec 3<"$1"; shift; mount -t tmpfs none /tmp; cd /tmp; exec /dev/fd/3 "$@"', "sh")


def names_by_thread(result):
    names = {}
    for stack in result.stacks:
        if stack[-1].endswith("_[j]"):
            names.setdefault(stack[0], set()).add(stack[-1].removesuffix("_[j]"))
    return names


def profile_steps(steps, *options, before=()):
    return profile(*SAMPLED, "-a", *options, "--", *before, *PRIVATE_TMP, workload("jit_steps"),
                   *steps.split())


@pytest.mark.parametrize("unwinder", ["fp", "dwarf"])
def test_node(tmp_path, unwinder):
    result = profile(*SAMPLED, "-a", "--user-unwinder", unwinder, "--",
                     "node", "--perf-prof", "-e", SCRIPT, cwd=tmp_path)
    compiled = {stack: count for stack, count in result.stacks.items()
                if "fibonacci" in stack[-1] and stack[-1].endswith("_[j]")}
    assert sum(compiled.values()) >= 0.4 * result.total, result.stacks
    assert result.under("[anonymous]_[j]") <= 0.02 * result.total, result.stacks
    assert "--perf-prof" not in result.stderr


def test_node_without_a_flag_is_told_of_it():
    said = profile(*SAMPLED, "--", "node", "-e", SCRIPT).stderr
    assert re.search(r"\d+% of the stacks of process \d+ .*Node\.js.*--perf-prof", said), said


def test_an_unknown_runtime_gets_advice_only_while_it_has_no_names():
    assert "perf-PID.map" in profile_steps("run:first").stderr
    assert "perf-PID.map" not in profile_steps("w:listed run:first").stderr


@pytest.mark.parametrize("before", [(), ("unshare", "--time", "--fork", "--monotonic", "-5"),
                                    ("unshare", "--time", "--fork", "--monotonic", "900")],
                         ids=["our clock", "behind", "ahead"])
def test_replaced_code_keeps_the_name_of_its_time(before):
    """A perf map alone would give the last name to all three."""
    result = profile_steps("d:one run:first d:two run:second w:three d:three run:third",
                           before=before)
    assert names_by_thread(result) == {"first": {"one"}, "second": {"two"}, "third": {"three"}}


def test_a_stack_that_was_in_both_functions_gets_neither_name():
    steps = "d:one run:same d:two run:same"
    one_by_one = profile_steps(steps, "--user-unwinder", "dwarf")
    assert names_by_thread(one_by_one)["same"] == {"one", "two"}
    assert len(names_by_thread(profile_steps(steps))["same"] - {"one", "two"}) == 1


def test_a_record_that_waits_in_a_buffer_still_names_its_code():
    result = profile_steps("b:late run:first sleep:1100")
    assert names_by_thread(result) == {"first": {"late"}}
    in_files = sum(count for stack, count in result.stacks.items() for frame in stack
                   if frame.startswith("[") and frame.endswith("]"))
    assert result.stats["frames"]["unknown"] <= in_files
    assert "[anonymous]" not in result.stderr


def test_a_record_that_never_leaves_its_buffer_is_told_of():
    with background(*PRIVATE_TMP, workload("jit_steps"), "b:late", "wait", "run:first", "wait",
                    "sleep:9000", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runtime:
        runtime.stdout.readline()
        with recording(*SAMPLED, "-a", "-p", runtime.pid) as running:
            runtime.stdin.close()
            runtime.stdout.readline()
            result = running.stop()
    assert names_by_thread(result) == {"first": {"[anonymous]"}}
    assert re.search(f"process {runtime.pid} .* jitdump yet.* perf map too", result.stderr)


def test_a_record_that_waits_in_a_buffer_takes_its_predecessors_name_away():
    result = profile_steps("d:old b:new run:first sleep:1100")
    assert names_by_thread(result) == {"first": {"new"}}


@pytest.mark.parametrize("steps, expected", [
    ("w:warm fork:other", "warm"),
    ("w:warm fork:other fork:other", "warm"),
    ("w:warm fork:other w:own", "own"),
    ("d:warm fork:d:later", "warm"),
    ("other sleep:30 fork:a:later remap", "[anonymous]"),
    ("w:warm sleep:30 exec fork:other", "[anonymous]")])
def test_a_forked_worker(steps, expected):
    assert names_by_thread(profile_steps(f"{steps} run:worker")) == {"worker": {expected}}


def test_what_a_parent_lists_after_the_fork_does_not_name_the_workers_code():
    names = names_by_thread(profile_steps("w:warm fork:a:later run:worker"))
    assert names["worker"] and "later" not in names["worker"]


@pytest.mark.parametrize("listing", ["w:warm", "d:warm"])
def test_a_worker_that_was_forked_before_the_profile(listing):
    with background(*PRIVATE_TMP, workload("jit_steps"), listing, "sleep:20", "fork:sleep:0",
                    "wait", "run:worker", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        worker = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().strip()
        with recording(*SAMPLED, "-a", "-p", worker) as running:
            parent.stdin.close()
            assert parent.wait(TIMEOUT) == 0
            assert names_by_thread(running.stop()) == {"worker": {"warm"}}
