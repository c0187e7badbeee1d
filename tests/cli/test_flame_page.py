"""The HTML flame graph, used in headless Chromium."""
import random
from collections import Counter

import pytest
from selenium.webdriver import Keys

from support.browser import browser
from support.profiles import pprof_of_waits
from support.program import run

HOSTILE = '</script><b>&"'
# In this order across the graph. 200 in all.
STACKS = """\
db;main;read;vfs_read_[k];copy_[k] 60
db;main;walk;walk;walk 20
db;main;write 10
db;main;write;vfs_write_[k];copy_[k] 30
web;serve;read;vfs_read_[k] 70
web;serve;read;vfs_read_[k];copy_[k] 10
"""
OPAQUE = 255


@pytest.fixture(scope="module", name="chromium")
def running_browser():
    with browser() as running:
        yield running


@pytest.fixture(name="show")
def page_opener(chromium, tmp_path):
    """Opens the page of one folded profile, or of the change between two."""
    def show(*profiles, **window):
        paths = [tmp_path / f"{index}.folded" for index in range(len(profiles))]
        for path, text in zip(paths, profiles):
            path.write_text(text)
        run("report" if len(paths) == 1 else "diff", *paths, "-o", tmp_path / "page.html")
        chromium.open(tmp_path / "page.html", **window)
        return chromium

    yield show
    assert chromium.complaints() == []


def test_pointing_gives_the_frames_numbers(show):
    page = show(STACKS)
    assert page.text("#facts") == "200 samples"
    page.point_at(3, 0.5)
    assert page.text("#tooltip") == (
        "write Owner not recorded Total 40 samples 20.00% Self 10 samples 5.00%")
    page.point_at(9, 0.5)
    assert page.text("#tooltip") == ""


def test_the_table_has_the_durations_of_a_timed_event(chromium, tmp_path):
    (tmp_path / "waits").write_bytes(pprof_of_waits({"few": [10**8] * 3, "many": [12_500] * 8000}))
    run("report", tmp_path / "waits", "-o", tmp_path / "page.html")
    chromium.open(tmp_path / "page.html")
    chromium.press("3")
    assert chromium.texts("#rows tr")[0].endswith(" 3 100 ms 100 ms 100 ms 100 ms few")
    chromium.click("th:nth-child(5) button")
    assert chromium.texts("#rows tr")[1].endswith(" 8,000 12.5 µs 12.5 µs 12.5 µs 12.5 µs many")
    assert chromium.complaints() == []


def test_a_click_zooms(show):
    page = show(STACKS)
    page.point_at(1, 0.1, click=True)
    assert page.text("#status").startswith("db Total 120 samples (60.00%)")
    page.point_at(3, 0.99)
    assert page.text("#status") == (
        "write Total 40 samples (20.00%) · Self 10 samples (5.00%) · Of the zoom 33.33%")
    page.click("#unzoom")
    page.point_at(3, 0.99)
    assert page.text("#status").startswith("read Total 80 samples (40.00%)")


@pytest.mark.parametrize("pattern, answer", [
    ("^vfs_", "Matched 85.00%"),
    ("walk", "Matched 10.00%"),
    ("read|copy", "Matched 85.00%"),
    ("Read", "No match"),
    (r"^\Salk$", "Matched 10.00%"),
    ("read(", "Not a regular expression"),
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


def test_bottom_up_merges_the_leaves(show):
    page = show(STACKS)
    page.click("#view-bottom-up")
    for depth, across, status in [(1, 0.1, "copy Self 100 samples (50.00%)"),
                                  (2, 0.1, "vfs_read This path 70 samples (35.00%)"),
                                  (2, 0.45, "vfs_write This path 30 samples (15.00%)"),
                                  (4, 0.33, "serve This path 10 samples (5.00%)"),
                                  (1, 0.99, "write Self 10 samples (5.00%)")]:
        page.point_at(depth, across)
        assert page.text("#status") == status


def test_the_keyboard_moves_zooms_and_focuses(show):
    page = show(STACKS)
    page.press(Keys.UP, Keys.RIGHT, Keys.UP, Keys.UP)
    assert page.text("#status").startswith("read Total 80 samples")
    page.press(Keys.ENTER, Keys.BACKSPACE)
    assert page.text("#status").startswith("serve Total 80 samples")
    page.press(Keys.UP, "f")
    assert page.text("#unfocus") == "Callees of read"
    assert page.text("#status").startswith("read Total 140 samples (70.00%)")
    page.press(Keys.ESCAPE)
    assert page.text("#status") == "all Total 200 samples (100.00%)"
    page.press("?")
    assert "Zoom out one level" in page.text("#help")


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
    assert page.text("#status") == "serve This path 80 samples (40.00%)"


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


def test_a_comparison_is_normalised_and_shows_what_is_gone(show):
    page = show("t;gone 20\nt;grew 30\nt;same 50\n", "t;grew 500\nt;same 500\n")
    assert page.text("#facts") == "100 → 1,000 samples"
    gone, grew, same = (page.colour_at(2, across) for across in (0.09, 0.4, 0.9))
    assert gone[2] - gone[0] > 100 and grew[0] - grew[2] > 50 and abs(same[0] - same[2]) < 5
    page.point_at(2, 0.4)
    assert page.text("#status") == (
        "grew Before 30 samples (30.00%) · After 500 samples (50.00%) · Change +20.00 points")
    page.press("3", "/", "gone")
    assert page.text("#matched") == "Matched 20.00% → 0.00%"
    assert page.texts("#rows tr") == ["−20.00 20.00% 0.00% −20.00 20.00% 0.00% gone"]


def test_the_legend_gives_each_owners_share(show):
    page = show("t;a_[j] 1\nt;b_[k] 4\nt;b_[k];c_[i] 2\nt;[unknown] 2\nt;[lost: map full] 1\n")
    assert page.texts("#legend li") == [
        "Kernel 40.00%", "JIT 10.00%", "Inlined 20.00%", "Owner not recorded",
        "Unknown or truncated 20.00%", "Lost 10.00%"]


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


def test_the_theme_follows_the_system_until_it_is_switched(show):
    scheme = "getComputedStyle(document.body).colorScheme"
    assert show(STACKS).evaluate(scheme) == "light"
    page = show(STACKS, dark=True)
    assert page.evaluate(scheme) == "dark"
    page.click("#theme")
    assert page.evaluate(scheme) == "light"


def test_a_deep_stack_scrolls_and_a_narrow_window_fits(show):
    page = show(";".join(f"f{depth}" for depth in range(1000)) + " 1\n")
    page.resize(360, 600)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.point_at(1, 0.9)
    assert page.text("#status .name") == "f0"
    page.evaluate("document.getElementById('graph').scrollTop = 0")
    page.settle()
    page.point_at(1, 0.5)
    assert int(page.text("#status .name")[1:]) in range(970, 1000)


def test_a_page_that_was_cut_short_says_so(show, tmp_path):
    page, path = show(STACKS), tmp_path / "page.html"
    whole = path.read_text()
    path.write_text(whole[:whole.rindex("</script>") - 3])
    page.open(path)
    assert "the page is cut short" in page.text("#accounts")


def test_a_profile_without_samples_says_so(show):
    page = show("t;idle 0\n")
    page.press("2", Keys.DOWN, Keys.ENTER, "3", "/", "idle")
    assert page.text("main") == "This profile has no samples."
