"""diff: shares of each profile's own total are compared."""
import pytest

from support.profiles import FLAMEGRAPH_PL, VERSION_1, tool
from support.program import run


@pytest.fixture(name="pair")
def pair_fixture(tmp_path):
    (tmp_path / "before").write_text("app;hash 10\napp;copy 60\napp;gone 10\napp;same 20\n")
    (tmp_path / "after").write_text("app;hash 500\napp;copy 200\napp;new 100\napp;same 200\n")
    return tmp_path / "before", tmp_path / "after"


def table(*arguments):
    return [" ".join(line.split())
            for line in run("diff", *arguments, "--format=table").stdout.splitlines() if line]


def test_the_table_is_normalised(pair):
    heading = "SELF BEFORE AFTER TOTAL BEFORE AFTER FUNCTION"
    assert table(*pair)[1:] == [
        "Grew:", heading,
        "+40.00 10.00% 50.00% +40.00 10.00% 50.00% hash",
        "+10.00 0.00% 10.00% +10.00 0.00% 10.00% new",
        "Shrank:", heading,
        "-40.00 60.00% 20.00% -40.00 60.00% 20.00% copy",
        "-10.00 10.00% 0.00% -10.00 10.00% 0.00% gone"]


def test_folded_has_two_counts_that_flamegraph_pl_compares(pair):
    folded = run("diff", *pair).stdout
    assert folded == ("app;copy 600 200\napp;gone 100 0\napp;hash 100 500\napp;new 0 100\n"
                      "app;same 200 200\n")
    assert "hash (500 samples, 50.00%; +40.00%)" in tool("perl", FLAMEGRAPH_PL, input=folded).stdout


def test_a_longer_run_of_the_same_work_is_no_change(tmp_path):
    run("report", VERSION_1, VERSION_1, "-o", tmp_path / "twice.pb.gz")
    assert table(VERSION_1, tmp_path / "twice.pb.gz")[-1] == "No function's share changed."


def test_the_header_describes_both_sides(tmp_path):
    run("report", VERSION_1, VERSION_1, "-o", tmp_path / "twice.pb.gz")
    lines = table(VERSION_1, tmp_path / "twice.pb.gz")
    assert lines[0].startswith("Before: cpu") and lines[1].startswith("11 events, 2 lost")
    assert lines[2].startswith("After: cpu") and lines[3].startswith("22 events, 4 lost")


def test_focus_applies_to_both_sides(pair):
    assert run("diff", *pair, "--focus", "hash|same").stdout == \
        "app;hash 233 500\napp;same 467 200\n"


def test_help_offers_only_what_works():
    text = run("diff", "--help").stdout
    assert "--show-lines" in text and "html|svg|folded|table" in text
    assert "--stats" not in text and "(pprof)" not in text


def test_bad_usage(pair, tmp_path):
    assert "two profiles" in run("diff", pair[0], status=2).stderr
    assert "standard input" in run("diff", "-", "-", status=2).stderr
    assert "--stats" in run("diff", *pair, "--stats", tmp_path / "x", status=2).stderr
    assert "pprof cannot hold" in run("diff", *pair, "-o", tmp_path / "x.pb.gz", status=2).stderr
