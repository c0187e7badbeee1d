"""What the reader chooses is in the page's address and the browser's history."""
from selenium.webdriver import Keys

from support.pages import STACKS


def seen(page):
    page.pointing_at((1, 1)).perform()
    return [page.texts(part) for part in ("[aria-pressed=true]", "#unfocus", "#unzoom", "#matched",
                                          "#status .name")]


def test_the_address_brings_back_the_view(show, tmp_path):
    page = show(STACKS, state="focus=vfs_read")
    page.press("2", Keys.DOWN, Keys.DOWN, Keys.ENTER, "/", "co+py", Keys.ENTER)
    before = seen(page)
    assert before == [["Bottom up"], ["Callers of vfs_read"], ["Reset zoom"],
                      ["Matched 50.00% (12.50% of this view)"], ["serve"]]
    page.driver.refresh()
    assert seen(page) == before
    page.open(tmp_path / "page.html", width=900, state=page.state())
    assert seen(page) == before
    assert page.evaluate("document.getElementById('search').value") == "co+py"


def test_back_undoes_each_step_and_typing_is_one(show):
    page = show(STACKS)
    steps = [(Keys.UP, Keys.ENTER), ("/", "walk", Keys.ENTER), ("f",), ("3",)]
    history = []
    for keys in steps:
        history.append((page.state(), seen(page)))
        page.press(*keys)
    for earlier in reversed(history):
        page.back()
        assert (page.state(), seen(page)) == earlier
    page.driver.forward()
    assert page.text("#status .name") == "db"


def test_each_graph_keeps_its_zoom_while_the_views_change(show):
    page = show(STACKS)
    page.press(Keys.UP, Keys.ENTER, "2", Keys.DOWN, Keys.ENTER, "/", "vfs", Keys.ENTER)
    page.press("3", "4", "1")
    assert page.text("#status .name") == "db"
    page.press("2")
    assert page.text("#status .name") == "copy"
    assert page.text("#matched").startswith("Matched 85.00%")


def test_any_name_survives_the_address(show):
    name = "a&b=c#d %41+é 🔥~1"
    page = show(f"{name};work 1\nz 1\n")
    page.point_at(1, 0.1, click=True)
    page.driver.refresh()
    assert page.text("#status .name") == name


def test_an_address_from_another_profile_goes_as_far_as_it_can(show):
    page = show(STACKS, state="view=x&event=x&range=9-1&focus=gone&zoom=db&zoom=~7&zoom=main")
    assert seen(page) == [["Top down"], [], ["Reset zoom"], [""], ["db"]]
