"""Flame graphs of real recordings, which have what folded files lack: owners and accounts."""
from xml.etree import ElementTree

import pytest

from support.browser import browser
from support.pages import HeatMap
from support.program import profile, run, workload
from support.timelines import CELL_NS, Timeline, parse_phases

HOSTILE = '</script><b>&"'


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iterfind(".//{*}text")]


def test_the_header_owners_and_a_hostile_thread_name(tmp_path):
    html, svg = tmp_path / "page.html", tmp_path / "image.svg"
    command = tmp_path / "<i>&amp;"
    command.symlink_to(workload("two_callers"))
    (tmp_path / "input").write_text("\n")
    with open(tmp_path / "input", encoding="ascii") as line:
        profile("-e", "syscalls:sys_enter_getppid", "-o", html, "-o", svg, "--", command, HOSTILE,
                stdin=line)

    title, _, accounts, *labels = svg_texts(svg)
    assert title.startswith("syscalls:sys_enter_getppid on ") and "<i>&amp;" in title
    assert accounts.startswith("400 events, none lost")
    assert {HOSTILE, "often", "Kernel", "User"} <= set(labels)

    with browser() as page:
        page.open(html)
        assert page.text("h1") == page.driver.title == title
        assert page.text("#accounts") == accounts
        page.point_at(1, 0.5)
        assert page.text("#tooltip").startswith(f"{HOSTILE} Thread or label Total 400")
        page.press("3", "/", "often")
        assert page.texts("#rows tr") == ["0.00% 0 75.00% 300 two_callers often"]
        assert page.complaints() == []


def test_the_header_says_what_was_lost(tmp_path):
    svg = tmp_path / "image.svg"
    result = profile("-e", "kmem:kmem_cache_alloc", "--map-size", 1, "-o", svg, "--",
                     "sh", "-c", "for i in $(seq 50); do ls -l /proc/self/; done > /dev/null")
    texts = svg_texts(svg)
    assert result.lost > 0
    assert texts[2].startswith(f"{result.stats['seen']:,} events, {result.lost:,} lost (")
    assert "Lost" in texts


@pytest.mark.timed
def test_a_stall_shows_in_the_heat_map_and_gives_its_stack(tmp_path):
    html, saved = tmp_path / "page.html", tmp_path / "run.pb.gz"
    phases = parse_phases(run("--timeline", "-o", html, "-o", saved, "--", workload("phases"),
                              "first:200", "sleeping:2800", "second:200", "sleeping:200").stdout)
    window, = Timeline(saved).windows
    _, quiet, stall, _ = (range((phase.start_ns - window.start_ns) // CELL_NS,
                                (phase.end_ns - window.start_ns) // CELL_NS) for phase in phases)
    with browser() as page:
        page.open(html)
        cells = page.evaluate("JSON.parse(description.textContent).timeline.cellCount")
        heat = HeatMap(page, -(-cells // 5), 5)
        blank, = {heat.colour_of(cell) for cell in quiet[5:-5:20]}
        assert min(sum(heat.colour_of(cell)) for cell in stall) < sum(blank) - 250
        heat.drag(stall[0], stall[-1])
        page.press("3", "/", "_phase")
        assert page.texts("td.name")[0] == "second_phase" and "first" not in page.text("#rows")
        assert page.complaints() == []
