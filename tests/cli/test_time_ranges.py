"""report --from --to, on profiles whose cells are known."""
import json
import os
import random
from collections import Counter

import pytest

from support.pprof import Pprof
from support.program import parse_folded, run
from support.timelines import (MILLISECOND, OFF_CPU, SECOND, START_NS, Event, Run, Stack, Timeline,
                               Window, Writer, write)

MINUTE = 60 * SECOND
BERLIN = {**os.environ, "TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}


def stacks(*arguments, **options):
    return Counter({";".join(stack): weight for stack, weight in
                    parse_folded(run("report", *arguments, **options).stdout).items()})


@pytest.fixture(name="phases")
def two_phases(tmp_path):
    return write(tmp_path / "phases.pb.gz", [Stack("app;first", [Run(0, 2, 2, 50)]),
                                             Stack("app;second", [Run(50, 2, 2, 50)])],
                 Window(2 * SECOND))


@pytest.fixture(name="minutes")
def five_minutes(tmp_path):
    """As --interval writes them without a timeline: each ends a moment late."""
    return [write(tmp_path / f"{minute}.pb.gz",
                  [Stack(f"app;minute_{minute}", [Run(0, 10, 10)]), Stack("app;always", [Run(0)])],
                  Window(MINUTE, START_NS + minute * MINUTE + 3 * MILLISECOND * bool(minute), 0))
            for minute in range(5)]


@pytest.mark.parametrize("start, end", [
    ("1.2", "1.8"), ("1200ms", "0.03m"), ("1s200ms", "0h0m1.8s"),
    ("@1767225601.2", "@1767225601.8"),
    ("2026-01-01 00:00:01.2 UTC", "2026-01-01T00:00:01.8Z"),
    ("2026-01-01 01:00:01.2", "2025-12-31T19:00:01,8-05:00"),
    ("01:00:01.2", "0:00:01.8 utc"), ("05:30:01.2+0530", "1.8")])
def test_each_way_to_write_a_time(phases, start, end):
    assert stacks(phases, "--from", start, "--to", end, env=BERLIN) == {"app;second": 60}


def test_open_ends(phases):
    assert stacks(phases, "--to", 1) == {"app;first": 100}
    assert stacks(phases, "--from", 1) == {"app;second": 100}
    assert stacks(phases, "--from", 0, "--to", "1h") == stacks(phases)
    assert stacks(phases, "--from", "2025-12-31", "--to", "2026-01-02") == stacks(phases)
    assert stacks(phases, "--from", "00:59", "--to", "01:01", env=BERLIN) == stacks(phases)


def test_a_time_of_day_far_from_the_recording_is_pointed_out(phases):
    said = run("report", phases, "--from", "0:30", env=BERLIN).stderr
    assert "--from is taken as a time of day, 2026-01-01 00:30:00.000 CET, which is before" in said
    assert not run("report", phases, "--from", "0:59", "--to", "1:01", env=BERLIN).stderr


def test_times_of_day_run_through_midnight(tmp_path):
    night = write(tmp_path / "night.pb.gz", [Stack("app;work", [Run(0, 1, 1, 50 * 240)])],
                  Window(4 * MINUTE, START_NS - 2 * MINUTE))
    assert stacks(night, "--from", "23:59Z", "--to", "00:01Z") == {"app;work": 50 * 120}
    assert stacks(night, "--from", "00:01Z") == {"app;work": 50 * 60}


@pytest.mark.parametrize("arguments, status, said", [
    (("--from", "soon"), 2, "'soon' is not a time; write it as"),
    (("--from", "-1"), 2, "is not a time"),
    (("--from", "1m30"), 2, "is not a time"),
    (("--from", "1s1m"), 2, "is not a time"),
    (("--to", "2026-02-30"), 2, "is not a time"),
    (("--to", "12:61"), 2, "is not a time"),
    (("--to", "12:00 CET"), 2, "UTC or +02:00 may follow"),
    (("--from", 1, "--from", 2), 2, "given twice"),
    (("--from", 1, "--to", 1), 2, "--from must be before --to"),
    (("--from", 2), 1, "--from is past the end: what was recorded is 0.00 s to 2.00 s "
                       "(2026-01-01 01:00:00.000 CET to 2026-01-01 01:00:02.000 CET)"),
    (("--to", "2025-06-01"), 1, "--to is not after the start"),
    (("--from", "1ms", "--to", "2ms"), 1, "less than half of a cell")])
def test_a_bad_range_is_explained(phases, arguments, status, said):
    assert said in run("report", phases, *arguments, status=status, env=BERLIN).stderr


def test_what_has_no_times_cannot_be_cut(phases, minutes, tmp_path):
    folded, mixed = tmp_path / "a.folded", tmp_path / "mixed.pb.gz"
    folded.write_text("app;first 1\n")
    run("report", phases, folded, "-o", mixed)
    for paths in ([folded], [phases, folded], [mixed]):
        assert f"{paths[-1]} does not say when" in run("report", *paths, "--to", 1, status=1).stderr
    assert "has no timeline" in run("report", minutes[0], "--from", 10, status=1).stderr


def test_ranges_that_meet_add_up_to_the_whole(tmp_path):
    """With overlapping runs, windows that start inside a cell, and two that overlap."""
    chance = random.Random(16)
    windows = [Window(1007 * MILLISECOND), Window(990 * MILLISECOND, START_NS + 1007 * MILLISECOND,
                                                  lead_ns=7 * MILLISECOND),
               Window(SECOND, START_NS + 333 * MILLISECOND)]
    paths = [write(tmp_path / f"{number}.pb.gz", [
        Stack(f"app;wait_{stack}", [Run(chance.randrange(40), chance.randrange(20000),
                                        chance.randrange(3), chance.randint(1, 10))
                                    for _ in range(chance.randint(1, 40))])
        for stack in range(8)], window, [OFF_CPU]) for number, window in enumerate(windows)]
    merged = tmp_path / "merged.pb.gz"
    run("report", *paths, "-o", merged)
    for value in ("weight", "hits"):
        whole = stacks(*paths, "--value", value)
        for at in (0.05, 0.5, 1, 1.007, 1.333, 1.9):
            before = stacks(*paths, "--to", at, "--value", value)
            assert before == stacks(merged, "--to", at, "--value", value)
            assert before + stacks(merged, "--from", at, "--value", value) == whole


def test_windows_without_a_timeline_keep_their_times(minutes, tmp_path):
    merged = tmp_path / "merged.pb.gz"
    run("report", *minutes, "-o", merged)
    for paths in (minutes, minutes[::-1], [merged]):
        done = run("report", *paths, "--from", "1m", "--to", "3m", "--format", "table")
        assert not done.stderr
        assert "for 120.00 s" in done.stdout and "00:01:00 UTC" in done.stdout
        assert "22 events, none lost" in done.stdout
        assert stacks(*paths, "--from", "1m", "--to", "3m") == \
            {"app;minute_1": 10, "app;minute_2": 10, "app;always": 2}


def test_a_pipe_among_the_files_is_read_once(minutes):
    done = run("report", minutes[1], "-", "--to", "1m", input=minutes[0].read_bytes(), text=False)
    assert done.stdout == b"app;always 1\napp;minute_0 10\n"


def test_a_range_through_a_window_without_a_timeline_says_so(minutes):
    done = run("report", *minutes, "--from", 70, "--to", 190)
    assert parse_folded(done.stdout)["app", "always"] == 2
    taken, left = done.stderr.splitlines()
    assert "60.00 s to 120.00 s" in taken and "no timeline and is taken whole" in taken
    assert "180.00 s to 240.00 s" in left and "no timeline and is left out" in left
    assert "less than half of the window from 60.00 s to 120.00 s" in \
        run("report", *minutes, "--from", 70, "--to", 80, status=1).stderr
    assert "between two windows" in \
        run("report", minutes[0], minutes[4], "--from", 70, "--to", 80, status=1).stderr


def test_a_cut_is_a_profile_that_can_be_cut(phases, tmp_path):
    cut = tmp_path / "cut.pb.gz"
    run("report", phases, "--from", 0.5, "--to", 1.5, "-o", cut)
    stored = Pprof(cut.read_bytes())
    assert (stored.time_ns, stored.duration_ns) == (START_NS + SECOND // 2, SECOND)
    assert Timeline(cut).by_cell("second") == dict.fromkeys(range(25, 50), 2)
    assert stacks(cut, "--from", 0.4) == {"app;first": 10, "app;second": 50}


def test_losses_count_only_where_they_happened(tmp_path):
    writer = Writer([Window(2 * SECOND)])
    writer.add(Stack("app;[truncated];work", [Run(0, 1, 1, 100)]))
    writer.add(Stack("app;[lost: maps full]", [Run(70, 30, 30)]))
    writer.hits, writer.losses = 100, {"maps full": 30, "stalled": 4}
    path = writer.save(tmp_path / "lossy.pb.gz")

    def accounts(*arguments):
        table = run("report", path, *arguments, "--format", "table", "--stats", tmp_path / "s")
        # The stalled events have no time, so they may be in any range.
        assert "counts that have no time are for the whole of 1 cut window" in table.stdout
        stats = json.loads((tmp_path / "s").read_text())
        return stats["seen"], stats["recorded"], stats["lost"], stats["truncated"]

    assert accounts("--to", 1) == (54, 50, {"stalled": 4}, 50)
    assert accounts("--from", 1.2) == (74, 40, {"maps full": 30, "stalled": 4}, 40)


def test_filters_are_of_the_range_in_either_order(tmp_path):
    path = write(tmp_path / "two.pb.gz",
                 [Stack("app;read", [Run(0, 1, 1, 100)]),
                  Stack("app;write", [Run(50, 3, 3, 50)], 1)],
                 Window(2 * SECOND), [OFF_CPU, Event("lock-wait", "microseconds", 0)])
    run("report", path, "--focus", "read", "-o", tmp_path / "focused.pb.gz")
    for arguments in ((path, "--focus", "read"), (path, "-e", "off-cpu"),
                      (tmp_path / "focused.pb.gz",)):
        table = run("report", *arguments, "--from", 1.5, "--format", "table").stdout
        assert "100 events" in table and "filtered to 25.00% of the weight (25 of 100)" in table


def test_samples_at_two_rates_become_time_in_each_cell(phases, tmp_path):
    faster = write(tmp_path / "faster.pb.gz", [Stack("app;third", [Run(0, 20, 20, 50)])],
                   Window(SECOND, START_NS + 2 * SECOND), [Event(period_ns=MILLISECOND)])
    merged = tmp_path / "merged.pb.gz"
    run("report", phases, faster, "-o", merged)
    part = stacks(merged, "--from", 1.5, "--to", 2.5)
    assert part["app;third"] == 500_000
    assert part["app;second"] == pytest.approx(50 * 1e6 / 99, abs=25)


def test_diff_cuts_each_from_its_own_start(phases, tmp_path):
    later = write(tmp_path / "later.pb.gz", [Stack("app;third", [Run(0, 2, 2, 100)])],
                  Window(2 * SECOND, START_NS + MINUTE))
    assert run("diff", phases, later, "--from", 1, "--format", "folded").stdout == \
        "app;second 100 0\napp;third 0 100\n"


@pytest.mark.parametrize("window, cells, weight, said", [
    (Window(SECOND), bytes([0xe0, 0x03]), 1, "cells are not in its windows"),
    (Window(SECOND), bytes([3, 5]), 1, "cells are not in its windows"),
    (Window(SECOND), bytes([0]), 2, "do not add up"),
    (Window(SECOND, lead_ns=SECOND), b"", 0, "times are impossible"),
    (Window(10**9 * SECOND), b"", 0, "times are impossible")])
def test_damaged_times_are_refused(tmp_path, window, cells, weight, said):
    writer = Writer([window])
    writer.add_packed("app;work", cells, weight, weight)
    assert said in run("report", writer.save(tmp_path / "bad.pb.gz"), status=1).stderr
