"""Live profiles in the tools that read them."""
import sys

import pytest

from support.profiles import flamegraph_pl_total, function_totals, pprof_top, tool
from support.program import parse_folded, run, workload

WORK = ["sh", "-c", "head -c 30M /dev/urandom >/dev/null; sleep 0.05"]
RENAMING = """
import os, sys
for name in sys.argv[1:]:
    with open("/proc/self/comm", "wb", buffering=0) as comm:
        comm.write(os.fsencode(name) or b"\\0")
    os.getppid()
"""


@pytest.mark.parametrize("taking, naming", [
    ([], []),
    (["-K"], ["-a"]),
    (["--split", "pid,tid,cpu,cgroup"], ["-a", "--show-module", "--show-offset"]),
    (["-e", "cpu", "-e", "off-cpu"], ["-a"]),
    (["-e", "cpu", "-e", "sched:sched_switch"], []),
    (["-e", "syscalls:sys_enter_re*", "-e", "syscalls:sys_enter_m[ml]*", "-K"], []),
], ids=" ".join)
def test_report_on_pprof_gives_the_folded_output_byte_for_byte(tmp_path, taking, naming):
    folded, pprof, stats = (tmp_path / name for name in ("x.folded", "x.pb.gz", "x.json"))
    run("-F", 999, *taking, *naming, "-o", folded, "-o", pprof, "--stats", stats, "--", *WORK)
    assert folded.stat().st_size > 0
    assert run("report", pprof, *naming, text=False).stdout == folded.read_bytes()
    assert run("report", pprof, "-o", "/dev/null", "--stats=-").stdout == stats.read_text()


@pytest.mark.parametrize("events, unit", [([], "minimum"), (["-e", "cpu", "-e", "off-cpu"], "us")])
def test_go_reads_the_same_totals(tmp_path, events, unit):
    folded, pprof = tmp_path / "x.folded", tmp_path / "x.pb.gz"
    run("-F", 999, *events, "-o", folded, "-o", pprof, "--", *WORK)
    stacks = parse_folded(folded.read_text())
    assert pprof_top(pprof, f"-unit={unit}") == (sum(stacks.values()), function_totals(stacks))


@pytest.mark.parametrize("halves, first", [([], "call_chain"), (["-K"], "kernel")])
def test_go_takes_the_program_for_the_main_binary(tmp_path, halves, first):
    path = tmp_path / "out.pb.gz"
    run(*halves, "-F", 999, "-o", path, "--", "sh", "-c", f"{workload('call_chain')} read 300; :")
    assert f"File: {first}\n" in tool("go", "tool", "pprof", "-symbolize=none", "-top", path).stdout


def test_flamegraph_pl_ignores_no_line_whatever_threads_are_called():
    names = {"a;b 9\nc 7": "a:b 9?c_7", "# x": "? x", "": "[unnamed]", "x\udcc3": "x?", " ": "_"}
    folded = run("-K", "-e", "syscalls:sys_enter_getppid", "--", sys.executable, "-Ic", RENAMING,
                 *names).stdout
    assert sorted(stack[0] for stack in parse_folded(folded)) == sorted(names.values())
    assert flamegraph_pl_total(folded) == len(names)
