"""The page's choice of event, and its units."""
import pytest
from selenium.webdriver import Keys

from support.timelines import OFF_CPU, SECOND, Event, Run, Stack, Window, write


@pytest.fixture(name="show_events")
def events_opener(draw, tmp_path):
    def show(events, *stacks, **window):
        weighed = [Stack(folded, [Run(0, weight)], event) for event, folded, weight in stacks]
        path = write(tmp_path / "events.pb.gz", weighed, Window(10 * SECOND), events)
        return draw("report", path, **window)

    return show


def test_every_view_follows_the_chosen_event(show_events):
    page = show_events([Event("kmem:kmalloc", "count", 0), Event("sched:sched_switch", "count", 0)],
                       (0, "ls;getdents64", 98), (0, "sh;fork", 2), (1, "sh;schedule", 6560))
    assert page.evaluate("[...document.getElementById('event')].map((o) => o.text)") == [
        "kmem:kmalloc · 100 events", "sched:sched_switch · 6,560 events"]
    page.point_at(2, 0.5)
    assert page.text("#status").startswith("getdents64 Total 98 events (98.00%)")
    page.press("3")
    assert page.texts("#rows tr") == ["98.00% 98 98.00% 98 getdents64", "2.00% 2 2.00% 2 fork"]
    page.press("e", Keys.DOWN, "4")
    assert page.texts("#rows tr") == ["100.00% 6,560 sh"]
    page.driver.refresh()
    assert page.text("#facts").startswith("6,560 events ·")
    page.press("/", "getdents")
    assert page.text("#matched") == "No match here"


def test_the_page_opens_on_an_event_that_occurred(show_events):
    page = show_events([Event("a:never", "count", 0), Event("b:once", "count", 0)], (1, "t;f", 1))
    assert page.text("#status") == "all Total 1 event (100.00%)"


def test_events_in_one_unit_of_time_add_up(show_events):
    page = show_events([Event("cpu", "microseconds"), OFF_CPU],
                       (0, "t;work", 800_000), (1, "t;sleep", 55_000_000))
    assert page.text("#facts").startswith("55.8 s ·") and not page.texts("#event")
    page.point_at(1, 0.5)
    assert page.text("#status").startswith("off-cpu Total 55.0 s (98.57%)")


@pytest.mark.parametrize("event, weight, facts, row", [
    (Event(), 5524, "5,524 samples (55.8 s of CPU time, 5.58 cores)", "5,524 55.8 s 5.58"),
    (Event(), 1, "1 sample (10.1 ms of CPU time, <0.01 cores)", "1 10.1 ms <0.01"),
    (OFF_CPU, 4_321_000_000, "4,321 s", "4,321 s"),
    (Event("kmem:kmalloc", "sum_of_bytes_alloc", 0), 202 << 20, "202 MiB", "202 MiB"),
    (Event("page-faults", "count", 0), 1, "1 event", "1"),
])
def test_amounts_are_in_units_that_people_read(show_events, event, weight, facts, row):
    page = show_events([event], (0, "t;f", weight), state="view=threads")
    assert page.text("#facts").startswith(f"{facts} ·")
    assert page.texts("#rows tr") == [f"100.00% {row} t"]
