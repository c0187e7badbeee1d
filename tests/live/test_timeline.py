"""--timeline, against the times and counts that a workload takes itself."""
import json
import subprocess
from collections import Counter

import pytest

from support.durations import durations_by
from support.during import IN_REQUEST, REQUESTS
from support.program import parse_folded, run, workload
from support.timelines import CELL_NS, Timeline, parse_phases

pytestmark = pytest.mark.timed

GETPPID = ("-e", "syscalls:sys_enter_getppid")
SLEEPS = ("-e", "off-cpu", "--state", "S")
CELL_US = CELL_NS // 1000


def record(folder, options, *phases, name="run.pb.gz"):
    done = run("--timeline", *options, "-o", folder / name, "--", workload("phases"), *phases)
    return sorted(folder.glob("*.pb.gz")), parse_phases(done.stdout)


def stacks(*arguments):
    return Counter(parse_folded(run("report", *arguments).stdout))


def under(frame, *arguments):
    return sum(weight for stack, weight in stacks(*arguments).items() if frame in stack)


def during(start_ns, end_ns):
    return ("--from", f"@{start_ns // 10**9}.{start_ns % 10**9:09}",
            "--to", f"@{end_ns // 10**9}.{end_ns % 10**9:09}")


def test_the_second_of_two_phases(tmp_path):
    paths, _ = record(tmp_path, (), "first:1000", "second:1000")
    middle = stacks(*paths, "--from", 1.2, "--to", 1.8)
    assert middle and all("second_phase" in stack or "main" in stack for stack in middle)
    assert not any("first_phase" in stack for stack in middle) and middle.total() <= 61
    assert under("first_phase", *paths, "--to", 1) > 0
    assert stacks(*paths, "--to", 1) + stacks(*paths, "--from", 1) == stacks(*paths)


@pytest.mark.parametrize("options", [("-K", *GETPPID), ("-U", "--lines", *GETPPID),
                                     ("-K", "--interval", "130ms", *GETPPID)], ids=" ".join)
def test_each_call_is_in_its_phase(tmp_path, options):
    paths, phases = record(tmp_path, options, "calling:100", "sleeping:100", "calling:150",
                           name="%s.pb.gz" if "--interval" in options else "run.pb.gz")
    for phase in phases[::2]:
        stats = tmp_path / "stats.json"
        assert stacks(*paths, *during(*phase.widened()), "--stats", stats).total() == phase.rounds
        assert json.loads(stats.read_text())["seen"] == phase.rounds
    # A million calls, whose frames are stored once.
    assert paths[0].stat().st_size < 4000


def test_copies_for_dwarf_have_their_times(tmp_path):
    paths, phases = record(tmp_path, ("--user-unwinder", "dwarf", "-F", 499), "first:200",
                           "second:200")
    for phase in phases:
        frame = f"{phase.name}_phase"
        assert under(frame, *paths, *during(*phase.widened())) == under(frame, *paths) > 0


def assert_fills_its_time(paths, sleep, frame="do_nanosleep"):
    """Each fifth of the sleep has as much of it as it is long."""
    fifth = (sleep.end_ns - sleep.start_ns) // 5 // CELL_NS * CELL_NS
    for start in range(sleep.start_ns + 2 * CELL_NS, sleep.start_ns + 4 * fifth, fifth):
        # A window can end inside a cell, and then the two parts have a middle each.
        assert under(frame, *paths, *during(start, start + fifth)) == \
            pytest.approx(fifth / 1000, abs=CELL_US if len(paths) > 1 else 2)
    assert under(frame, *paths, *during(*sleep.widened())) == under(frame, *paths)


@pytest.mark.parametrize("options", [(), ("--wakers", "--user-unwinder", "dwarf")], ids=" ".join)
def test_a_wait_is_spread_over_its_cells(tmp_path, options):
    paths, (_, sleep, _) = record(tmp_path, (*SLEEPS, *options), "first:100", "sleeping:500",
                                  "second:100")
    assert_fills_its_time(paths, sleep)
    # It is a hit where it ends.
    middle = (sleep.start_ns + sleep.end_ns) // 2
    late, early = during(middle, sleep.end_ns + CELL_NS), during(sleep.start_ns, middle)
    assert under("do_nanosleep", *paths, *late, "--value", "hits") == 1
    assert under("do_nanosleep", *paths, *early, "--value", "hits") == 0


@pytest.mark.parametrize("options", [(), ("--min-block", "400ms")], ids=" ".join)
def test_a_wait_across_windows(tmp_path, options):
    """With a minimum, its first windows are over before it is known to count."""
    paths, (_, sleep) = record(tmp_path, (*SLEEPS, "--interval", "170ms", *options), "first:50",
                               "sleeping:700", name="%s.pb.gz")
    assert len(paths) >= 3
    assert_fills_its_time(paths, sleep)


@pytest.mark.parametrize("options", [
    ("-e", "syscall:clock_nanosleep"), ("-e", "syscall:clock_nanosleep", "--interval", "170ms"),
    (*SLEEPS, "--during", "syscall:clock_nanosleep", "--where", "ret == 0", "--interval", "170ms"),
    ("-e", f"call:{workload('phases')}:sleeping_phase")], ids=lambda options: options[-1][-14:])
def test_a_call_is_spread_over_its_cells(tmp_path, options):
    paths, (_, sleep) = record(tmp_path, options, "first:50", "sleeping:500",
                               name="%s.pb.gz" if "--interval" in options else "run.pb.gz")
    assert_fills_its_time(paths, sleep, "phases")


def test_hits_that_are_held_keep_their_times(tmp_path):
    """Only at its return is the call known to be kept."""
    run("--timeline", *GETPPID, *IN_REQUEST, "--where", "ret == 1", "-o", tmp_path / "a.pb.gz",
        "--", REQUESTS, *"[ p100 w150 p2000 w150 p30 ]1 [ p7 ]0".split())
    bursts = Counter()
    cells = Timeline(tmp_path / "a.pb.gz").by_cell()
    for cell in sorted(cells):
        is_new = not any(cell - gap in cells for gap in range(1, 5))
        bursts[len(bursts) - 1 + is_new] += cells[cell]
    assert list(bursts.values()) == [100, 2000, 30]


def test_a_wait_from_before_the_run_to_after_it(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as reader:
        run("--timeline", "-K", *SLEEPS, "-p", reader.pid, "-d", "300ms",
            "-o", tmp_path / "a.pb.gz")
    cells = Timeline(tmp_path / "a.pb.gz").by_cell("pipe_read")
    assert [cells[cell] for cell in range(14)] == pytest.approx([CELL_US] * 14, abs=1)


def test_blocked_and_queued_time_meet_end_to_end(tmp_path):
    """One thread that shares a CPU can have no more than a cell's length in a cell."""
    run("--timeline", "-K", "-e", "off-cpu", "--split", "tid", "-o", tmp_path / "a.pb.gz", "--",
        "taskset", 1, "sh", "-c", "$0 spinner 400 & $0 mixed 400; wait", workload("waits"))
    timeline = Timeline(tmp_path / "a.pb.gz")
    assert any("mixed" in stack and "[run queue]" in stack for stack in timeline.runs)
    assert CELL_US / 2 < max(timeline.by_cell("mixed").values()) <= CELL_US + 20


def test_durations_stay_only_where_they_are_true(tmp_path):
    # The same stack sleeps twice.
    paths, phases = record(tmp_path, SLEEPS, "sleeping:50", "first:100", "sleeping:100")
    both = run("report", *paths, "--to", 0.1, "--format", "table").stdout
    assert "no durations" in both and not durations_by("function", both)
    run("report", *paths, "--from", "20ms", "-o", tmp_path / "table.txt")
    slept = durations_by("function", (tmp_path / "table.txt").read_text())["do_nanosleep"]
    assert slept.hits == 2
    assert slept.longest <= (phases[2].end_ns - phases[2].start_ns) / 1000


def test_times_that_find_no_room_are_counted(tmp_path):
    """Stopped, the profiler cannot drain, and new stacks fill the tables."""
    stats, path = tmp_path / "stats.json", tmp_path / "a.pb.gz"
    done = run("--timeline", *GETPPID, "--map-size", "64k", "--stats", stats, "-o", path, "--",
               "sh", "-c", "kill -STOP $PPID; $0 5000; kill -CONT $PPID", workload("many_stacks"))
    counts = json.loads(stats.read_text())
    assert 0 < counts["rough_times"] < counts["recorded"] and counts["lost"]["maps full"]
    assert "found no room for the times" in done.stderr
    assert Timeline(path).by_cell(value="hits").total() == counts["seen"] >= 5000
