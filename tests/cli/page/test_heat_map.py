"""The page's heat map of time."""
import random

import pytest
from selenium.webdriver import Keys

from support.pages import STACKS, HeatMap
from support.program import parse_folded, run
from support.timelines import (CELL_NS, MILLISECOND, OFF_CPU, SECOND, START_NS, Event, Run, Stack,
                               Window, Writer, pack_runs, write)

# 12 s in cells of 20 ms, with a stall of 200 ms in every 3 s.
CELLS, STALLS = 600, range(50, 600, 150)
STALLING = [Stack("db;serve", [Run(0, cells=CELLS)]),
            Stack("db;collect;mark", [Run(first, 8, 8, 10) for first in STALLS])]


@pytest.fixture(name="stalling")
def stalling_profile(tmp_path):
    return write(tmp_path / "stalls.pb.gz", STALLING, Window(CELLS * CELL_NS))


def selves(page):
    rows = [row.replace(",", "").split() for row in page.texts("#rows tr")]
    return {row[-1]: int(row[1]) for row in rows if int(row[1])}


def test_a_profile_without_times_has_no_map(show):
    assert not show(STACKS).texts("#time")


@pytest.mark.parametrize("dark", [False, True])
def test_stalls_stand_out_and_a_search_lights_its_cells(draw, stalling, dark):
    page = draw("report", stalling, dark=dark)
    heat = HeatMap(page, 60, 10)
    stall, quiet = heat.colour_of(205), heat.colour_of(305)
    assert abs(sum(stall) - sum(quiet)) > 250 and heat.colour_of(355) == stall
    assert page.text("#heat-scale") == "1 sample 9 samples in 20 ms"
    page.press("/", "mark")
    stall, quiet = heat.colour_of(205), heat.colour_of(305)
    assert stall[2] - stall[1] > 50 > abs(quiet[2] - quiet[1])
    page.pointing_at(heat.place_of(205)).perform()
    assert page.text("#tooltip") == (
        "4.10 s to 4.12 s 2026-01-01 00:00:04.100 UTC Total 9 samples CPU time 90.9 ms 4.55 cores "
        "Matched 8 samples 88.89%")


def test_among_few_samples_a_burst_is_darker_than_a_lone_cell(draw, tmp_path):
    path = write(tmp_path / "sparse.pb.gz", [Stack("t;f", [Run(25, 2, 2), Run(200, 2, 2, 10)])],
                 Window(CELLS * CELL_NS))
    page = draw("report", path)
    heat = HeatMap(page, 60, 10)
    assert sum(heat.colour_of(205)) + 200 < sum(heat.colour_of(25)) < sum(heat.colour_of(26))
    assert page.text("#heat-scale") == "0 samples 10 samples in 100 ms"


def test_a_drag_shows_its_range_and_a_second_compares(draw, stalling):
    page = draw("report", stalling)
    heat = HeatMap(page, 60, 10)
    heat.drag(209, 200)
    assert (page.state(), page.text("#clear-range")) == ("range=4-4.2", "Range 4.00 s to 4.20 s")
    assert page.text("#facts").startswith("90 samples (909 ms of CPU time, 4.55 cores)")
    page.point_at(3, 0.5)
    assert page.text("#status").startswith("mark Total 80 samples (88.89%)")

    heat.drag(300, 319, shift=True)
    page.driver.refresh()
    assert "the total grew by 350.0%, and per second it grew by 800.0%" in page.text("#facts")
    page.point_at(3, 0.2)
    assert page.text("#status") == (
        "mark Baseline 0 samples (0.00%) · Range 80 samples (88.89%) · Change +88.89 points")
    page.click("#clear-baseline")
    page.click("#pick-baseline")
    heat.drag(0, 4)
    assert page.state() == "range=4-4.2&baseline=0-0.1"
    page.back()
    page.press(Keys.ESCAPE)
    assert page.text("#facts").startswith("920 samples")


def test_the_keys_pick_both_ranges(draw, stalling):
    page = draw("report", stalling)
    page.press("h", Keys.RIGHT * 5)
    page.press_with_shift(Keys.DOWN * 9)
    assert page.text("#status").startswith("1.00 s to 1.20 s Total 90 samples")
    page.press(Keys.ENTER, Keys.END)
    page.press_with_shift(Keys.LEFT)
    page.press("b", "h", Keys.UP, Keys.ENTER)
    assert page.state() == "range=1-1.2&baseline=11.78-12&zoom=db"


def test_a_range_has_what_report_gives_for_it(draw, tmp_path):
    chance = random.Random(3)

    def window(number):
        runs = [[Run(first, chance.randint(1, 99), 1, chance.randint(1, min(40, 100 - first)))
                 for first in chance.sample(range(100), 8)] for _ in range(30)]
        return write(tmp_path / f"{number}.pb.gz",
                     [Stack(f"t{n % 2};f{n % 12}", each) for n, each in enumerate(runs)],
                     Window(1990 * MILLISECOND, START_NS + number * 1503 * MILLISECOND,
                            lead_ns=number * 3 * MILLISECOND))

    files = [*map(window, (3, 0, 1))]
    page = draw("report", *files)
    for start, end in [(0, 7), (1.2, 1.8), (1.98, 4.52), (6.4, 6.5)]:
        page.go(f"view=table&range={start}-{end}")
        stacks = parse_folded(run("report", *files, "--from", start, "--to", end).stdout)
        assert selves(page) == {stack[-1]: count for stack, count in stacks.items()}


def test_the_map_follows_the_event_and_the_value(draw, tmp_path):
    path = write(tmp_path / "two.pb.gz",
                 [Stack("t;work", [Run(10, 5, 5)]),
                  Stack("t;sleep", [Run(20, 20_000, 0, 50), Run(70, 500, 1)], 1)],
                 Window(2 * SECOND), [Event(), OFF_CPU])
    page = draw("report", path, state="event=off-cpu&range=0-1")
    assert page.text("#facts").startswith("600 ms ·")
    page.press("e", Keys.UP)
    assert page.text("#facts").startswith("5 samples")
    page = draw("report", path, "--value", "hits", state="event=off-cpu&range=0-1")
    assert page.text("main") == "This range has no samples."
    page.go("event=off-cpu&range=1-2")
    assert page.text("#facts").startswith("1 hit ·")


def test_merged_windows_are_the_cells_where_there_is_no_timeline(draw, tmp_path):
    files = [write(tmp_path / f"{minute}.pb.gz", [Stack(f"t;minute{minute}", [Run(0, 7, 7)])],
                   Window(60 * SECOND + minute * MILLISECOND, START_NS + minute * 60 * SECOND, 0))
             for minute in (0, 1, 2, 4, 5)]
    page = draw("report", *files, state="view=table")
    heat = HeatMap(page, 6, 1)
    assert page.text("#heat-note").startswith("Cells are whole windows")
    assert heat.colour_of(3)[3] == 0
    heat.drag(2, 4)
    assert page.text("#clear-range") == "Range 2m to 5m"
    assert selves(page) == {"minute2": 7, "minute4": 7}


def test_a_slow_start_does_not_hide_a_dip_in_a_steady_load(draw, tmp_path):
    runs = [Run(0, 100, 1, 3), Run(3, 100_000, 1, 297), Run(300, 95_000, 1, 10),
            Run(310, 100_000, 1, CELLS - 310)]
    page = draw("report", write(tmp_path / "waits.pb.gz", [Stack("t;f", runs)],
                                Window(CELLS * CELL_NS), [OFF_CPU]))
    assert page.text("#heat-low") == "95.0 ms"


def test_an_hour_fits_the_window_and_zooms_to_its_cells(draw, tmp_path):
    hour = write(tmp_path / "hour.pb.gz", [Stack("t;f", [Run(0, cells=180_000)])],
                 Window(3600 * SECOND))
    page = draw("report", hour)
    assert page.text("#heat-high").endswith(" in 1 s") and not page.text("#heat-note")
    page.press("h", Keys.END, "+" * 9, Keys.END, Keys.ENTER)
    assert page.text("#clear-range") == "Range 59m59.98s to 1h"


def test_longer_cells_are_stated_and_lose_nothing(draw, tmp_path):
    cells = 1_000_000
    long = write(tmp_path / "long.pb.gz", [Stack("t;f", [Run(3, 2, 2, cells - 3)]),
                                           Stack("t;g", [Run(4), Run(5), Run(cells - 1)])],
                 Window(cells * CELL_NS))
    page = draw("report", long, state="view=table&range=0-0.1")
    assert "cells of 20 ms are joined into 100 ms" in page.text("#heat-note")
    assert selves(page) == {"f": 4, "g": 1}
    page.go("view=table&range=0.1-99999")
    assert selves(page) == {"f": 2 * (cells - 5), "g": 2}


def test_past_the_size_limit_only_the_rarer_stacks_get_longer_cells(draw, tmp_path):
    """The weights are large so that few runs fill the page."""
    cells, weight, stacks = 20_000, 2**30, 210
    scattered = pack_runs(Run(cell, weight) for cell in range(0, cells, 2))
    writer = Writer([Window(cells * CELL_NS)])
    writer.add(Stack("t;stall", [Run(101, weight, cells=10)]))
    for _ in range(stacks):
        writer.add_packed(f"t;f{len(writer.pieces)}", scattered, cells // 2 * weight, cells // 2)
    page = draw("report", writer.save(tmp_path / "full.pb.gz"), state="view=table&range=2-2.3")
    assert (tmp_path / "page.html").stat().st_size < 16e6
    assert "rarer stacks are timed to 100 ms" in page.text("#heat-note")
    assert set(selves(page).values()) == {8 * weight, 10 * weight}

    page.go("view=table&range=2.02-2.26")
    assert selves(page)["stall"] == 10 * weight
    assert "[rarer stacks, timed to 100 ms]" in page.texts("td.name")
    assert page.text("#facts").startswith(f"{(6 * stacks + 10) * weight:,} samples")
