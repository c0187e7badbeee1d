"""Writing, opening and zooming a flame graph of 100,000 stacks, beside flamegraph.pl."""
import tempfile
from pathlib import Path

from selenium.common.exceptions import TimeoutException

from bench.measure import OURS, CannotRun, Sample, interleave, require, target
from bench.process import MB, WALL, cost
from bench.stacks import write_stacks
from support.browser import Browser, browser
from support.program import PROGRAM

FLAMEGRAPH_PL = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
STACKS = 100_000
OURS_SVG, PEER = f"{OURS} (SVG)", "flamegraph.pl"
PEER_PATIENCE_S = 10
OPEN, ZOOM = "open ms", "zoom ms"

# From the start of a step until the frame that shows it has been painted.
TIMED = """const done = arguments[0], start = performance.now();
    {step};
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));"""
KEY = "document.dispatchEvent(new KeyboardEvent('keydown', {{key: '{}'}}))"
PAGE_STEPS = {
    ZOOM: KEY.format("ArrowUp") + ";" + KEY.format("Enter"),
    "search ms": "const box = document.getElementById('search'); box.value = 'function_1.*7';"
                 "box.dispatchEvent(new Event('input'))",
    "bottom-up ms": KEY.format("2"),
    "table ms": KEY.format("3"),
}
PEER_STEPS = {
    ZOOM: "[...document.querySelectorAll('g > title')]"
          ".find((title) => title.textContent.startsWith('thread_'))"
          ".nextElementSibling.dispatchEvent(new MouseEvent('click', {bubbles: true}))",
}


def written(command: list[object], output: Path) -> Sample:
    with output.open("w") as file:
        return {**cost(command, stdout=file), "file MB": output.stat().st_size / MB}


def used(window: Browser, page: Path, steps: dict[str, str]) -> Sample:
    window.open(page)
    sample = {OPEN: window.evaluate("performance.now()")}
    for metric, step in steps.items():
        sample[metric] = window.driver.execute_async_script(TIMED.format(step=step))
    if complaints := window.complaints():
        raise CannotRun(f"{page.name} failed in the browser: {complaints[0]}")
    return sample


def measure_writing(folder: Path) -> None:
    folded = folder / "stacks.folded"
    write_stacks(folded, STACKS)
    report: list[object] = [PROGRAM, "report", folded, "--format"]
    results = interleave({
        OURS: lambda: written([*report, "html"], folder / "ours.html"),
        OURS_SVG: lambda: written([*report, "svg"], folder / "ours.svg"),
        PEER: lambda: written([require("perl", "perl"), FLAMEGRAPH_PL, folded],
                              folder / "peer.svg"),
    }, rounds=3)
    results.show(f"Writing {STACKS:,} stacks")
    target("Seconds to write the page", results.median(OURS, WALL), at_most=1)
    target("Times as fast as flamegraph.pl", results.ratio(PEER, OURS, WALL), at_least=10)


def measure_peer_page(page: Path) -> None:
    with browser() as window:
        window.driver.set_page_load_timeout(PEER_PATIENCE_S)
        try:
            sample = used(window, page, PEER_STEPS)
            print(f"{PEER}'s graph: {sample[OPEN]:,.0f} ms to open, {sample[ZOOM]:,.0f} ms to zoom")
        except TimeoutException:
            print(f"{PEER}'s graph had not opened after {PEER_PATIENCE_S} s")


def measure_using(folder: Path) -> None:
    with browser() as window:
        results = interleave({OURS: lambda: used(window, folder / "ours.html", PAGE_STEPS)})
    results.show("In headless Chromium")
    target("Milliseconds to open the page", results.median(OURS, OPEN), at_most=1000)
    target("Milliseconds to zoom", results.median(OURS, ZOOM), at_most=100)
    measure_peer_page(folder / "peer.svg")


def main() -> None:
    require("chromedriver", "chromium-driver")
    if not FLAMEGRAPH_PL.exists():
        raise CannotRun("flamegraph.pl is missing; install libdevel-nytprof-perl")
    with tempfile.TemporaryDirectory() as folder:
        measure_writing(Path(folder))
        measure_using(Path(folder))
