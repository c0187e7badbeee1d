"""The page with hostile, damaged and empty input."""
import pytest
from selenium.webdriver import Keys

from support.pages import STACKS

HOSTILE = '</script><b>&"'


@pytest.mark.parametrize("name", [HOSTILE, "<!--<script>", r"\u003c\ ' é 日本 🔥"])
def test_a_hostile_name_stays_text(show, name):
    page = show(f"{name};work 1\n")
    page.point_at(1, 0.5)
    assert page.text("#tooltip .name") == page.text("#status .name") == name
    page.press("f")
    assert page.text("#unfocus") == f"Callees of {name}"
    page.press("3")
    assert name in page.texts("td.name")
    assert page.evaluate("document.scripts.length") == 3


def test_the_page_asks_for_nothing_and_may_not(show, tmp_path):
    page = show(STACKS)
    page.press("2", "3", "1", "t", "/", "read")
    assert [url for url in page.requests() if url != "data:,"] == [
        (tmp_path / "page.html").as_uri()]
    assert page.evaluate("fetch('data:,').then(() => 'allowed', () => 'refused')") == "refused"
    assert any("Content Security Policy" in complaint for complaint in page.complaints())


def test_a_page_that_was_cut_short_says_so(show, tmp_path):
    page, path = show(STACKS), tmp_path / "page.html"
    whole = path.read_text()
    path.write_text(whole[:whole.rindex("</script>") - 3])
    page.open(path)
    assert "the page is cut short" in page.text("#accounts")


def test_a_profile_without_samples_says_so(show):
    page = show("t;idle 0\n")
    for view in "1234":
        page.press(view, Keys.UP, Keys.DOWN, Keys.LEFT, Keys.RIGHT, Keys.ENTER, Keys.BACKSPACE,
                   "f", "n", "h", Keys.ESCAPE)
    page.press("/", "idle", Keys.ENTER)
    assert page.text("main") == "This profile has no samples."
