"""The page's flame graphs: pointing, zooming, focusing and scrolling."""
import pytest
from selenium.webdriver import Keys

from support.pages import STACKS

DEEP = ";".join(f"f{depth}" for depth in range(1000)) + " 1\n"


def test_pointing_gives_the_frames_numbers(show):
    page = show(STACKS)
    assert page.text("#facts") == "200 samples"
    page.point_at(3, 0.5)
    assert page.text("#tooltip") == (
        "write Owner not recorded Total 40 samples 20.00% Self 10 samples 5.00%")
    page.point_at(9, 0.5)
    assert page.text("#tooltip") == ""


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


def test_the_legend_gives_each_owners_share(show):
    page = show("t;a_[j] 1\nt;b_[k] 4\nt;b_[k];c_[i] 2\nt;[unknown] 2\nt;[lost: map full] 1\n")
    assert page.texts("#legend li") == [
        "Kernel 40.00%", "JIT 10.00%", "Inlined 20.00%", "Owner not recorded",
        "Unknown or truncated 20.00%", "Lost 10.00%"]


def test_the_theme_follows_the_system_until_it_is_switched(show):
    scheme = "getComputedStyle(document.body).colorScheme"
    assert show(STACKS).evaluate(scheme) == "light"
    page = show(STACKS, dark=True)
    assert page.evaluate(scheme) == "dark"
    page.click("#theme")
    assert page.evaluate(scheme) == "light"


def test_a_deep_stack_scrolls_and_a_narrow_window_fits(show):
    page = show(DEEP)
    page.resize(360, 600)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.point_at(1, 0.9)
    assert page.text("#status .name") == "f0"
    page.evaluate("document.getElementById('graph').scrollTop = 0")
    page.settle()
    page.point_at(1, 0.5)
    assert int(page.text("#status .name")[1:]) in range(970, 1000)


def test_a_resize_keeps_a_deep_graph_where_it_was(show):
    page = show(DEEP)
    page.evaluate("document.getElementById('graph').scrollTop -= 500 * 19")
    page.settle()
    for size in [(1280, 720), (900, 500), (1000, 900)]:
        page.resize(*size)
        page.point_at(1, 0.5)
        assert page.text("#status .name") == "f500"


def test_a_double_click_zooms_once(show):
    page = show(STACKS)
    page.pointing_at(page.place_of(3, 0.55)).double_click().perform()
    assert page.state() == "zoom=db&zoom=main&zoom=write"
    page.press(Keys.ESCAPE)
    page.pointing_at(page.place_of(1, 0.9)).double_click().perform()
    page.pointing_at(page.place_of(1, 0.1)).double_click().perform()
    assert page.state() == "zoom=web"


def test_a_focused_graph_gives_shares_of_the_function(show):
    page = show(STACKS, state="focus=read")
    page.point_at(2, 0.1)
    assert page.text("#status") == (
        "copy Total 70 samples (35.00%) · Self 70 samples (35.00%) · Of the focus 50.00%")
    page.press("2")
    page.point_at(1, 0.9)
    assert page.text("#status") == "main This path 60 samples (30.00%) · Of the focus 42.86%"


def test_enter_after_a_click_on_a_button_is_for_the_graph(show):
    page = show(STACKS)
    page.click("#theme")
    page.press(Keys.UP, Keys.ENTER)
    assert page.evaluate("document.documentElement.className") == "dark"
    assert page.state() == "zoom=db"
    page.click("#show-help")
    page.click("#help button")
    page.press(Keys.UP, Keys.ENTER)
    assert (page.text("#help"), page.state()) == ("", "zoom=db&zoom=main")


@pytest.mark.parametrize("state", ["", "view=bottom-up&focus=leaf"])
def test_a_sliver_beside_a_full_width_frame_can_be_clicked(show, state):
    page = show("t;common;leaf 1000000\nt;rare;leaf 1\n", state=state)
    depth = 1 if state else 2
    page.point_at(depth, 0.996)
    assert page.text("#tooltip").startswith("1 narrow frame Click to see them")
    page.point_at(depth, 0.996, click=True)
    page.point_at(depth, 0.5)
    assert page.text("#status .name") == "rare"


def test_bottom_up_leaves_no_strip_blank(show):
    page = show("t;hot 10000\n" + "".join(f"t;cold{n} 1\n" for n in range(321)))
    page.press("2")
    page.point_at(1, 0.985)
    assert page.text("#status").startswith("321 narrow frames Self 321 samples (3.11%)")


def test_every_one_of_more_siblings_than_pixels_can_be_reached(show):
    names = {f"f{n}" for n in range(400)}
    page = show("".join(f"{name} 1\n" for name in names), width=360)
    walk_row = """((seen = new Set()) => {
        const press = (key) => document.dispatchEvent(new KeyboardEvent("keydown", {key}));
        const name = () => document.querySelector("#status .name").textContent;
        press("ArrowUp");
        for (let i = 0; i < 400; i++) press("ArrowLeft");
        for (; !seen.has(name()); press("ArrowRight")) seen.add(name());
        return [...seen];
    })()"""
    seen = set()
    for _ in names:
        *frames, last = page.evaluate(walk_row)
        seen.update(frames)
        if "narrow" not in last:
            break
        page.press(Keys.ENTER)
    assert seen | {last} == names
