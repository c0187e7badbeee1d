"""The static flame graph."""
from xml.etree import ElementTree

import pytest

from support.program import run

SVG = "{http://www.w3.org/2000/svg}"
LEFT, WIDTH = 16, 1168


@pytest.fixture(name="draw")
def image_drawer(tmp_path):
    """Gives the image of one folded profile, or of the change between two."""
    def draw(*profiles):
        paths = [tmp_path / f"{index}.folded" for index in range(len(profiles))]
        for path, data in zip(paths, profiles):
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
        done = run("report" if len(paths) == 1 else "diff", *paths, "--format", "svg")
        return ElementTree.fromstring(done.stdout)
    return draw


def boxes(image):
    """By tooltip: the left edge and the width in percent, the row, the colour and the label."""
    found = {}
    groups = [group for group in image.iter(f"{SVG}g") if group.find(f"{SVG}title") is not None]
    rows = sorted({int(group[1].get("y")) for group in groups}, reverse=True)
    for group in groups:
        title, rect = group[:2]
        found[title.text] = {
            "place": (round(100 * (float(rect.get("x")) - LEFT) / WIDTH),
                      round(100 * float(rect.get("width")) / WIDTH),
                      rows.index(int(rect.get("y")))),
            "colour": bytes.fromhex(rect.get("fill")[1:]),
            "label": group.findtext(f"{SVG}text")}
    return found


def test_boxes_are_in_proportion(draw):
    found = boxes(draw("a;b 1000\na;b;c 2000\na;d;c 3000\ne 4000\n"))
    assert {title: box["place"] for title, box in found.items()} == {
        "all (10,000 samples, 100.00%)": (0, 100, 0),
        "a (6,000 samples, 60.00%)": (0, 60, 1),
        "e (4,000 samples, 40.00%)": (60, 40, 1),
        "b (3,000 samples, 30.00%)": (0, 30, 2),
        "d (3,000 samples, 30.00%)": (30, 30, 2),
        "c (2,000 samples, 20.00%)": (0, 20, 3),
        "c (3,000 samples, 30.00%)": (30, 30, 3)}


def test_frames_too_narrow_to_draw_keep_their_room(draw):
    slivers = "".join(f"t;a{number} 1\n" for number in range(10000))
    found = boxes(draw(slivers + "t;z 10000\n"))
    assert len(found) == 3
    assert found["z (10,000 samples, 50.00%)"]["place"] == (50, 50, 2)


def test_a_hostile_name_stays_text(draw):
    image = draw(b'</script><b>&";]]>\x1b[2J\xff 1\n')
    assert [box["label"] for box in boxes(image).values()] == ["all", '</script><b>&"', "]]>?[2J?"]
    assert {element.tag.removeprefix(SVG) for element in image.iter()} == {
        "svg", "g", "rect", "text", "title"}


@pytest.mark.parametrize("letter, fitting", [("x", 15), ("é", 15), ("語", 7)])
def test_a_long_name_is_cut_between_letters(draw, letter, fitting):
    found = boxes(draw(f"t;{letter * 50} 1\nu 9\n"))
    assert found[f"{letter * 50} (1 sample, 10.00%)"]["label"] == letter * fitting + "…"


def test_the_legend_names_the_colours_in_use(draw):
    image = draw("t;a_[k] 1\nt;[lost: map full] 1\n")
    assert [text.text for text in image[-1].iter(f"{SVG}text")] == [
        "Kernel", "Owner not recorded", "Lost"]


def test_a_comparison_is_red_and_blue(draw):
    found = boxes(draw("t;gone 20\nt;grew 30\nt;same 50\n", "t;grew 500\nt;same 500\n"))
    gone = found["gone (0 samples, 0.00%; before: 20, 20.00%)"]
    grew = found["grew (500 samples, 50.00%; before: 30, 30.00%)"]
    same = found["same (500 samples, 50.00%; before: 50, 50.00%)"]
    assert [box["place"] for box in (gone, grew, same)] == [(0, 10, 2), (10, 40, 2), (50, 50, 2)]
    redness = [box["colour"][0] - box["colour"][2] for box in (gone, same, grew)]
    assert redness[0] < -100 and abs(redness[1]) < 5 and redness[2] > 50
