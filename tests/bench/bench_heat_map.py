"""The page of an hour at 99 Hz on 64 CPUs: its size, and the time to open it and select a range."""
import tempfile
from pathlib import Path

from selenium.webdriver import Keys

from bench.bench_flame_graph import OPEN, TIMED, written
from bench.busy_hour import STALL, write_busy_hour
from bench.measure import OURS, CannotRun, Sample, interleave, require, target
from support.browser import Browser, browser
from support.program import PROGRAM

# Each is marked from the start of the hour, where a column is a minute and a row a second.
RANGES = {"select 2 s ms": Keys.DOWN, "select 10 min ms": Keys.RIGHT * 10,
          "select all ms": Keys.END}
ENTER = ("document.activeElement.dispatchEvent("
         "new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}))")
SEARCH = ("const box = document.getElementById('search'); box.value = '{}';"
          "box.dispatchEvent(new Event('input'))")


def used(window: Browser, page: Path) -> Sample:
    def timed(step: str) -> float:
        window.settle()
        return float(window.driver.execute_async_script(TIMED.format(step=step)))

    window.open(page)
    sample = {OPEN: window.evaluate("performance.now()")}
    window.press("h")
    for metric, keys in RANGES.items():
        window.press(Keys.HOME)
        window.press_with_shift(keys)
        sample[metric] = timed(ENTER)
    if window.state() != "range=0-3600":
        raise CannotRun(f"the keys selected '{window.state()}', not the whole hour")
    sample["search ms"] = timed(SEARCH.format(STALL.rsplit(";", 1)[1]))
    if complaints := window.complaints():
        raise CannotRun(f"the page failed in the browser: {complaints[0]}")
    return sample


def measure_using(page: Path) -> None:
    with browser() as window:
        results = interleave({OURS: lambda: used(window, page)})
        note = window.text("#heat-note")
    results.show("In headless Chromium")
    print(f"The page says: {note}")
    target("Milliseconds to open the page", results.median(OURS, OPEN), at_most=2000)
    target("Milliseconds to select a range, at worst",
           max(results.median(OURS, metric) for metric in RANGES), at_most=200)


def main() -> None:
    require("chromedriver", "chromium-driver")
    with tempfile.TemporaryDirectory() as folder:
        hour, page = Path(folder, "hour.pb.gz"), Path(folder, "hour.html")
        samples = write_busy_hour(hour)
        results = interleave(
            {OURS: lambda: written([PROGRAM, "report", hour, "--format", "html"], page)}, rounds=1)
        results.show(f"Writing the page of {samples:,} samples")
        target("MB in the page", results.median(OURS, "file MB"), at_most=20)
        measure_using(page)
