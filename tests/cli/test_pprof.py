"""pprof files: ours in other tools, and other tools' in ours."""
import base64
import gzip
import json
import resource
import subprocess

import pytest
from selenium.webdriver.support.wait import WebDriverWait

from support import timelines
from support.browser import browser
from support.profiles import (VERSION_1, field, flamegraph_pl_total, function_totals,
                              pprof_location, pprof_sample, pprof_tables, pprof_top, tool)
from support.program import ROOT, TIMEOUT, parse_folded, run

SPEEDSCOPE = ROOT / "tests/node_modules/speedscope/dist/release/index.html"
VERSION_1_FOLDED = """\
cpu;[cgroup /db];[cpu 0];db-7/8;main;JS:*query;[libc.so.6];vfs_write;new_sync_write;\
brd_submit_bio;bpf_prog_count 30303
cpu;a:b 9?c 7? 10101
cpu;db-7;[lost: map full] 20202
off-cpu;[cgroup /db];[cpu 1];db-7/7;main;JS:*query;[libc.so.6];vfs_write;new_sync_write 900000
"""
MAIN = pprof_tables("main") + pprof_location(1, [1])


@pytest.fixture(name="written")
def written_fixture(tmp_path):
    """The same stacks, fresh from today's writers."""
    paths = tmp_path / "x.folded", tmp_path / "x.pb.gz"
    run("report", VERSION_1, "--ignore", "^a;b", "-o", paths[0], "-o", paths[1])
    return paths


def test_version_1_gives_the_same_stacks_for_ever():
    assert run("report", VERSION_1).stdout == VERSION_1_FOLDED
    assert flamegraph_pl_total(VERSION_1_FOLDED) == 960606


def test_go_reads_the_same_totals_as_the_folded_output(written):
    stacks = parse_folded(written[0].read_text())
    assert pprof_top(written[1], "-unit=us") == (sum(stacks.values()), function_totals(stacks))


@pytest.mark.parametrize("option, total", [("-sample_index=off-cpu", 900000),
                                           ("-tagfocus=event=^cpu", 50505),
                                           ("-tagfocus=cpu=0cpu", 30303)])
def test_go_can_choose_by_event_and_label(written, option, total):
    assert pprof_top(written[1], "-unit=us", "-relative_percentages", option)[0] == total


def test_go_shows_the_version_anchor_and_losses(written):
    comments = tool("go", "tool", "pprof", "-comments", written[1]).stdout
    for part in ("format version 1", "anchor _stext at 0xffffffff9a000000", "map full: 2"):
        assert part in comments


def test_ours_rewritten_by_go_keeps_its_stacks(written, tmp_path):
    tool("go", "tool", "pprof", "-proto", f"-output={tmp_path}/go.pb.gz", written[1])
    assert run("report", tmp_path / "go.pb.gz").stdout == written[0].read_text()


def test_a_profile_made_by_go(tmp_path):
    path = tmp_path / "go.pprof"
    tool("go", "build", "-o", tmp_path / "busy", ROOT / "tests/cli/profiles/busy.go")
    with path.open("wb") as file:
        subprocess.run([tmp_path / "busy"], stdout=file, check=True, timeout=TIMEOUT)
    for ours, theirs in (([], "-unit=ns"), (["-e", "samples"], "-sample_index=samples")):
        stacks = parse_folded(run("report", path, *ours).stdout)
        assert pprof_top(path, theirs) == (sum(stacks.values()), function_totals(stacks))
        assert any(stack[1:3] == ("main.main", "main.spin") for stack in stacks)
    assert "nanoseconds (cpu)" in run("report", path, VERSION_1, status=1).stderr


def speedscope_totals(window, path):
    """Loads the file as speedscope's own command does, and reads its table of functions."""
    script = path.with_suffix(".js")
    content = base64.b64encode(path.read_bytes()).decode()
    script.write_text(f"speedscope.loadFileFromBase64({json.dumps(path.name)}, '{content}')")
    window.driver.get("about:blank")
    window.driver.get(f"{SPEEDSCOPE.as_uri()}#localProfilePath={script}&view=sandwich")
    rows = WebDriverWait(window.driver, 30, 0.1).until(lambda _: window.evaluate(
        "[...document.querySelectorAll('tr')].filter((row) => row.querySelector('td'))"
        ".map((row) => [...row.cells].map((cell) => cell.textContent))"))
    return {name: (own, total) for total, own, name in rows}


def test_speedscope_opens_folded_and_pprof(written):
    with browser() as window:
        folded, pprof = (speedscope_totals(window, path) for path in written)
    assert folded.keys() == function_totals(parse_folded(written[0].read_text())).keys()
    assert folded["new_sync_write"] == ("900,000 (95%)", "930,303 (98%)")
    # Of a pprof location's lines, speedscope draws only the outermost.
    assert pprof.keys() == folded.keys() - {"new_sync_write"}
    assert pprof["vfs_write"] == ("900.00ms (95%)", "930.30ms (98%)")


def test_other_tools_see_the_totals_of_a_timeline(tmp_path):
    runs = [timelines.Run(3, 1500, 1), timelines.Run(4, 20000, 0, 10)]
    windows = [timelines.write(
        tmp_path / f"{number}.pb.gz",
        [timelines.Stack("app;main;wait", runs), timelines.Stack("app;main", runs[:1])],
        timelines.Window(10**9, timelines.START_NS + number * 10**9), [timelines.OFF_CPU])
        for number in range(2)]
    merged = tmp_path / "merged.pb.gz"
    run("report", *windows, "-o", merged)
    assert timelines.Timeline(merged).by_cell().total() == 406_000
    assert pprof_top(merged, "-unit=us") == \
        (406_000, function_totals({("app", "main", "wait"): 403_000, ("app", "main"): 3000}))
    with browser() as window:
        totals = speedscope_totals(window, merged)
    assert totals["wait"][0].startswith("403.00ms") and totals["main"][1].startswith("406.00ms")


def test_uncompressed_with_sparse_ids_and_inlined_frames():
    content = (pprof_tables("main", "outer", "inner") + pprof_location(1 << 40, [1])
               + pprof_location(7, [3, 2]) + pprof_location(8, [1, 2]) + pprof_location(9, [])
               + pprof_sample([7, 1 << 40], 5) + pprof_sample([9, 8], 2) + pprof_sample([], 1))
    assert run("report", "-a", input=content, text=False).stdout == \
        b"[unknown] 1\nmain;outer;inner_[i] 5\nouter;main_[i];[unknown] 2\n"


def test_merging_keeps_apart_locations_that_differ_only_in_their_lines(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).write_bytes(pprof_tables("main", name) + pprof_location(1, [2, 1])
                                      + pprof_sample([1]))
    assert run("report", tmp_path / "one", tmp_path / "two").stdout == "main;one 1\nmain;two 1\n"


@pytest.mark.parametrize("content, said", [
    (gzip.decompress(VERSION_1.read_bytes()) + field(100, 2), "has format version 2"),
    (VERSION_1.read_bytes() * 2, "several files joined"),
    (MAIN + pprof_sample([2]), "refers to a location, function or mapping that it lacks"),
    (MAIN + pprof_location(2, [5]), "refers to a location, function or mapping that it lacks"),
    (MAIN + field(1, field(1, 99)), "a string is missing"),
    (MAIN + field(2, field(1, 1)), "does not match the sample types"),
    (MAIN + field(2, b"\xff"), "a sample cannot be decoded"),
    (MAIN + pprof_sample([1], -4), "has negative values"),
    (MAIN[:-1], "is damaged"),
    (MAIN + pprof_sample([1] * 16385), "deeper than the limit"),
    (pprof_tables("x" * 65537) + pprof_location(1, [1]), "a name longer than the limit"),
    (MAIN + field(1, b"") * 8192, "more events than the limit"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_file_is_refused_by_name(tmp_path, content, said):
    (tmp_path / "bad").write_bytes(content)
    done = run("report", tmp_path / "bad", status=1)
    assert done.stderr.startswith(f"kprobe-prof: {tmp_path}/bad ") and said in done.stderr


@pytest.mark.parametrize("start, repeated", [
    pytest.param(pprof_tables("x" * 60000) + pprof_location(1, [1]), pprof_sample([1] * 100),
                 id="long names"),
    pytest.param(pprof_tables("x") + pprof_location(1, [1] * 4000), pprof_sample([1] * 4),
                 id="inlined frames"),
    pytest.param(MAIN, field(4, b"") * 1000, id="empty messages"),
])
def test_a_small_file_cannot_expand_into_much(start, repeated):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    content = gzip.compress(start + repeated * 10_000)
    assert len(content) < 64 << 10
    done = run("report", input=content, text=False, status=1, preexec_fn=limit)
    assert b"expands past the limit" in done.stderr
