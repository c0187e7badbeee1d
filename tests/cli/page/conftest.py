"""The tests of the HTML page share one headless Chromium, and fail on any script error."""
import pytest

from support.browser import browser
from support.program import run


@pytest.fixture(scope="session", name="chromium")
def running_browser():
    with browser() as running:
        yield running


@pytest.fixture(name="draw")
def command_opener(chromium, tmp_path):
    """Opens the page that a subcommand writes."""
    def draw(*command, **window):
        run(*command, "-o", tmp_path / "page.html")
        chromium.open(tmp_path / "page.html", **window)
        return chromium

    yield draw
    assert chromium.complaints() == []


@pytest.fixture(name="show")
def folded_opener(draw, tmp_path):
    """Opens the page of one folded profile, or of the change between two."""
    def show(*profiles, options=(), **window):
        paths = [tmp_path / f"{index}.folded" for index in range(len(profiles))]
        for path, text in zip(paths, profiles):
            path.write_text(text)
        return draw("report" if len(paths) == 1 else "diff", *paths, *options, **window)

    return show
