"""The tables and summaries of real recordings."""
import re
import subprocess

import pytest

from support.program import PROGRAM, background, parse_folded, profile, run, workload
from support.source_lines import functions
from support.tables import rows, table
from support.terminal import terminal
from support.user_programs import SOURCES, build, call

GETPPID, READ = "syscalls:sys_enter_getppid", "syscalls:sys_exit_read"


def file_offset(program, address):
    loads = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", call("readelf", "-lW", program))
    return next(address - int(start, 16) + int(offset, 16) for offset, start, size in loads
                if 0 <= address - int(start, 16) < int(size, 16))


@pytest.mark.parametrize("flag", ["-pie", "-static"])
def test_a_stripped_programs_rows_are_where_its_symbols_were(tmp_path, flag):
    program, saved = build(tmp_path / "chain", flag), tmp_path / "a.pb.gz"
    names = {name: f"[chain]@{file_offset(program, start):#x}"
             for name, start, _ in functions(program)}
    call("strip", program)
    result = profile("-U", "-F", 999, "-o", saved, "--", program, "spin", 100)
    found = rows(table("report", saved))
    assert {name for name in found if name.startswith("[chain]@")} <= set(names.values())
    assert found[names["inner"]][0] > 0.7 * result.total
    assert found[names["outer"]][0] < 0.1 * result.total < found[names["outer"]][1]
    assert not any("@" in frame for stack in result.stacks for frame in stack)
    assert f"symbols are missing from {program}: install" in result.stderr


def test_the_lines_of_a_function(tmp_path):
    program, saved = build(tmp_path / "inlined", "-g", source="inlined.c"), tmp_path / "a.pb.gz"
    result = profile("-F", 999, "-o", saved, "--", program, 100)
    line = (SOURCES / "inlined.c").read_text().splitlines().index("\trepeat();") + 1
    found = rows(table("report", saved, "--by=line", "--focus=^spin$"))
    name, (_, total) = next(iter(found.items()))
    assert name.startswith(f"spin (inlined.c:{line})") and total > 0.7 * result.total
    assert "symbols are missing" not in result.stderr and " of CPU time, " in result.stderr


def test_halves_are_what_a_recording_of_that_half_has(tmp_path):
    def record(*options):
        return run("-e", GETPPID, *options, "--", workload("two_callers"), "worker",
                   input="\n").stdout

    record("-o", tmp_path / "whole.pb.gz")
    for option in ("-K", "-U"):
        assert run("report", tmp_path / "whole.pb.gz", option).stdout == record(option) != ""


def test_a_saved_half_keeps_its_times(tmp_path):
    whole, half = tmp_path / "whole.pb.gz", tmp_path / "half.pb.gz"
    result = profile("--timeline", "-F", 999, "-o", whole, "--",
                     workload("call_chain"), "read", 200)
    run("report", whole, "-K", "-o", half)
    later = run("report", half, "--from", 0.1).stdout
    assert later == run("report", whole, "-K", "--from", 0.1).stdout
    assert 0 < sum(parse_folded(later).values()) <= result.total


def test_top_shows_threads_and_one_event_at_a_time(tmp_path):
    with terminal(tmp_path) as shell, background(workload("two_callers"), "worker",
                                                 stdin=subprocess.PIPE, bufsize=0) as process:
        shell.enter(f"{PROGRAM} top -U -e {GETPPID} -e {READ} -p {process.pid} --by thread")
        shell.wait_for("No events yet")
        shell.press("w")
        process.stdin.write(b"\n")
        shell.wait_for(rf"{GETPPID} \(1 of 2.*: 400 events")
        shell.wait_for(r"100\.00% +100\.00% +━+ +400 +worker")
        shell.wait_for(r"Functions of worker.*\n +100\.00% +\w*getppid")
        shell.press("b")
        shell.wait_for(r"100\.00% +100\.00% +━+ +400 +libc")
        shell.press("Tab", "Enter")
        shell.wait_for(r"Callers of \w*getppid")
        shell.press("e")
        shell.wait_for(rf"{READ} \(2 of 2.*: 1 event")
        assert "often" not in shell.screen()
        shell.press("q")
        shell.wait_for(f"{GETPPID}: 400 events; {READ}")
