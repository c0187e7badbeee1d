"""The page's search: what it matches, and stepping from one match to the next."""
from urllib.parse import urlencode

import pytest
from selenium.webdriver import Keys

from support.pages import OPAQUE, STACKS

ODD_NAMES = """\
[stress-ng];[truncated];std::vector<int>::operator[] 16
[stress-ng];main;(*Conn).Read 4
db;main;JS:*query;a+b 30
db;main;Outer$1;truncate 50
"""


@pytest.mark.parametrize("pattern, answer", [
    ("^vfs_", "Matched 85.00%"),
    ("walk", "Matched 10.00%"),
    ("read|copy", "Matched 85.00%"),
    ("Read", "No match"),
    (r"^\Salk$", "Matched 10.00%"),
    ("read(", "Not a regular expression: unterminated group"),
])
def test_search_counts_each_stack_once(show, pattern, answer):
    page = show(STACKS)
    page.press("/", pattern)
    assert page.text("#matched") == answer


def test_search_fades_the_rest_and_follows_the_zoom(show):
    page = show(STACKS)
    page.press("/", "copy", Keys.ENTER)
    assert page.colour_at(5, 0.25)[3] == OPAQUE > page.colour_at(4, 0.25)[3] > 0
    page.point_at(1, 0.9, click=True)
    assert page.text("#matched") == "Matched 50.00% (12.50% of this view)"
    page.press(Keys.ESCAPE, Keys.ESCAPE)
    assert page.text("#matched") == ""
    assert page.colour_at(4, 0.25)[3] == OPAQUE


def test_a_name_as_printed_finds_itself(show):
    page = show(ODD_NAMES)
    for text, matched in {"[truncated]": 16, "[trunc": 16, "[stress-ng]": 20, "operator[]": 16,
                          "(*Conn).Read": 4, "(*Conn": 4, "JS:*query": 30, "a+b": 30,
                          "Outer$1": 50, "[qo]u": 80}.items():
        page.go(urlencode({"search": text}))
        assert page.text("#matched") == f"Matched {matched}.00%", text
    page.press("/", "[unknown]")
    assert page.text("#matched") == "No match"


@pytest.mark.parametrize("view", ["1", "2"])
def test_a_search_steps_to_each_match_however_narrow(show, view):
    page = show("t;hot 9000000\nt;a;needle_1 3\nt;b;c;needle_2 2\nt;hot;needle_3;d 1\n")
    page.press(view, "/", "needle", Keys.ENTER)
    for step, key in [(1, "n"), (2, "n"), (3, "n"), (1, "N"), (3, "n")]:
        assert page.texts("#step, #status .name") == [f"{step} of 3", f"needle_{step}"]
        page.press(key)
    page.click("#next-match")
    page.point_at(4 if view == "1" else 1, 0.5)
    assert page.text("#status .name") == "needle_2"


def test_narrow_frames_light_up_if_they_hide_a_match(show):
    page = show("t;hot 9000000\nt;a;needle 1\n", state="search=needle")
    assert page.colour_at(2, 0.996)[3] == OPAQUE
    page.press("/", "hot")
    assert page.colour_at(2, 0.996)[3] < OPAQUE
