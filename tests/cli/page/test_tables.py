"""The page's tables of functions and of threads."""
import random
from collections import Counter

import pytest
from selenium.webdriver import Keys

from support.pages import STACKS
from support.profiles import pprof_of_waits
from support.program import run
from support.timelines import OFF_CPU, SECOND, Event, Run, Stack, Window, write

MANY = "".join(f"t;f{n} {1000 - n}\n" for n in range(300))
FOCUSED_ROW = "tr:focus-within"


def test_the_table_sorts_filters_and_leads_to_callers(show):
    page = show(STACKS)
    page.press("3")
    assert page.texts("#rows tr")[:3] == ["50.00% 100 50.00% 100 copy",
                                          "35.00% 70 70.00% 140 vfs_read",
                                          "10.00% 20 10.00% 20 walk"]
    page.press("/", "^vfs|main", Keys.ENTER)
    page.click("th:nth-child(4) button")
    assert page.texts("td.name") == ["vfs_read", "main", "vfs_write"]
    page.click("th:nth-child(4) button")
    assert page.texts("td.name") == ["vfs_write", "main", "vfs_read"]
    page.click("#rows tr:last-child")
    assert page.text("#unfocus") == "Callers of vfs_read"
    page.point_at(2, 0.1)
    assert page.text("#status") == "serve This path 80 samples (40.00%) · Of the focus 57.14%"


def test_random_stacks_give_the_totals_of_a_plain_count(show):
    chance = random.Random(7)
    stacks = Counter()
    for _ in range(3000):
        stack = tuple(f"f{int(chance.paretovariate(0.4)) % 1500}"
                      for _ in range(chance.randint(1, 12)))
        stacks[stack] += chance.randint(1, 10 ** chance.randint(0, 11))
    selves, totals = Counter(), Counter()
    for stack, count in stacks.items():
        selves[stack[-1]] += count
        totals.update(dict.fromkeys(stack, count))

    page = show("".join(f"{';'.join(stack)} {count}\n" for stack, count in stacks.items()))
    page.press("3")
    while page.text("#more"):
        page.click("#more")
    rows = [row.replace(",", "").split() for row in page.texts("#rows tr")]
    assert {name: (int(own), int(total)) for _, own, _, total, name in rows} == {
        name: (selves[name], total) for name, total in totals.items()}

    hottest, weight = selves.most_common(1)[0]
    page.press("2", Keys.DOWN)
    assert page.text("#status").startswith(f"{hottest} Self {weight:,} samples")


def test_the_table_has_the_durations_of_a_timed_event(chromium, tmp_path):
    (tmp_path / "waits").write_bytes(pprof_of_waits({"few": [10**8] * 3, "many": [12_500] * 8000}))
    run("report", tmp_path / "waits", "-o", tmp_path / "page.html")
    chromium.open(tmp_path / "page.html")
    chromium.press("3")
    assert chromium.texts("#rows tr")[0].endswith(" 3 100 ms 100 ms 100 ms 100 ms few")
    chromium.click("th:nth-child(5) button")
    assert chromium.texts("#rows tr")[1].endswith(" 8,000 12.5 µs 12.5 µs 12.5 µs 12.5 µs many")
    chromium.go("view=table&focus=few")
    assert "Hits" not in chromium.text("#columns") and "Durations are" in chromium.text("#status")
    assert chromium.complaints() == []


def test_a_wait_is_the_own_time_of_the_call_that_blocked(draw, tmp_path):
    asleep = "schedule_[k];__schedule_[k]"
    waits = write(tmp_path / "waits.pb.gz", [
        Stack(f"db;main;pipe_read_[k];{asleep}", [Run(0, 600)]),
        Stack(f"db;main;futex_wait_[k];{asleep}", [Run(1, 300)]),
        Stack(f"db;main;futex_wait_[k];{asleep};[run queue];[behind cc]", [Run(2, 100)])],
        Window(SECOND), [OFF_CPU])
    page = draw("report", waits, state="view=table")
    assert page.texts("#rows tr")[:3] == ["60.00% 600 µs 60.00% 600 µs pipe_read",
                                          "30.00% 300 µs 40.00% 400 µs futex_wait",
                                          "10.00% 100 µs 10.00% 100 µs [run queue]"]
    assert "Marker 10.00%" in page.texts("#legend li")
    page.press("2", Keys.DOWN)
    assert page.text("#status") == "pipe_read Self 600 µs (60.00%)"
    page.go("view=bottom-up&focus=__schedule")
    assert page.text("#status") == "__schedule Total 1.00 ms (100.00%)"


def test_system_calls_are_ranked_against_each_other(draw, tmp_path):
    calls = write(tmp_path / "calls.pb.gz",
                  [Stack("db;main;do_syscall_64_[k]", [Run(0, 100)], 0),
                   Stack("db;main;do_syscall_64_[k]", [Run(0, 300)], 1)], Window(SECOND),
                  [Event(f"syscall:{name}", "microseconds", 0) for name in ("read", "fsync")])
    page = draw("report", calls, state="view=table")
    assert page.texts("#rows tr")[:2] == ["75.00% 300 µs 75.00% 300 µs syscall:fsync",
                                          "25.00% 100 µs 25.00% 100 µs syscall:read"]
    page.click("#rows tr")
    assert page.text("#unfocus") == "Callees of syscall:fsync"


def test_the_threads_of_folded_stacks_are_those_of_the_text_table(show, tmp_path):
    page = show("[cpu 0];db;f 5\n[cpu 1];db;f 3\n[cpu 1];[cpu 1] odd;f 2\n")
    page.press("4")
    assert page.texts("#rows tr") == ["80.00% 8 db", "20.00% 2 [cpu 1] odd"]
    assert run("report", tmp_path / "0.folded", "--by=thread").stdout.endswith("  [cpu 1] odd\n")


def test_rows_by_thread_lead_to_its_stacks(show):
    page = show(STACKS)
    page.press("4")
    assert page.texts("#rows tr") == ["60.00% 120 db", "40.00% 80 web"]
    page.press("/", "serve")
    page.click("#rows tr")
    assert page.text("#unfocus") == "Callees of web"


def test_a_focus_shows_in_the_table_and_can_be_dropped_there(show):
    page = show(STACKS)
    page.press("3", Keys.DOWN, Keys.DOWN, Keys.ENTER, "4")
    assert page.text("#unfocus") == "Stacks with vfs_read"
    assert page.texts("#rows tr") == ["57.14% 80 web", "42.86% 60 db"]
    page.press("3")
    assert "walk" not in page.texts("td.name")
    page.press(Keys.ESCAPE)
    assert "walk" in page.texts("td.name") and not page.text("#unfocus")


def test_the_arrows_move_through_the_rows_and_never_under_the_heading(show):
    page = show(MANY)
    page.press("3", Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.UP)
    assert page.text(f"{FOCUSED_ROW} .name") == "f1"
    page.press(Keys.END, Keys.DOWN)
    assert page.text(f"{FOCUSED_ROW} .name") == "f200"
    assert page.box_of(FOCUSED_ROW)["bottom"] <= page.box_of("#functions")["bottom"] + 1
    page.press(Keys.PAGE_UP, Keys.PAGE_UP, Keys.UP)
    assert page.text(f"{FOCUSED_ROW} .name") == "f159"
    assert page.box_of(FOCUSED_ROW)["top"] >= page.box_of("th")["bottom"]
    page.press_with_shift(Keys.TAB * 5)
    assert page.box_of(FOCUSED_ROW)["top"] >= page.box_of("th")["bottom"]


def test_enter_after_a_click_on_a_heading_does_not_sort_again(show):
    page = show(STACKS)
    page.press("3")
    page.click("th.name button")
    page.press(Keys.ENTER)
    assert page.texts("td.name")[0] == "copy"


@pytest.mark.parametrize("kind", ["plain", "timed", "comparison"])
def test_at_800_pixels_a_table_keeps_its_figures_and_fits(show, draw, tmp_path, kind):
    large = f"t;{'long_name_' * 20} 123456789012\nt;short 1\n"
    (tmp_path / "waits").write_bytes(pprof_of_waits({"many": [123_456_789] * 8000}))
    page = {"plain": lambda: show(large), "timed": lambda: draw("report", tmp_path / "waits"),
            "comparison": lambda: show(STACKS, large)}[kind]()
    page.press("3")
    wide = page.texts("#rows tr")
    page.resize(800, 600)
    assert page.texts("#rows tr") == wide
    assert page.box_of("table")["right"] <= page.box_of("#functions")["right"] - 16
