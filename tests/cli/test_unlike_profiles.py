"""Merging and comparing profiles that were not recorded alike."""
import gzip

import pytest

from support.profiles import field, pprof_location
from support.program import parse_folded, run


def pprof(function, types, values, period_ns=0, default=""):
    """Another program's profile of one stack. Each of `types` is NAME:UNIT."""
    strings = ["", function, "cpu", "nanoseconds", *":".join(types).split(":")]
    return gzip.compress(
        b"".join(field(1, field(1, 4 + 2 * i) + field(2, 5 + 2 * i)) for i in range(len(types)))
        + field(2, field(1, 1) + b"".join(field(2, value) for value in values))
        + pprof_location(1, [1]) + field(5, field(1, 1) + field(2, 1))
        + b"".join(field(6, text.encode()) for text in strings)
        + (field(11, field(1, 2) + field(2, 3)) + field(12, period_ns) if period_ns else b"")
        + field(14, strings.index(default)))


@pytest.fixture(name="save")
def save_fixture(tmp_path):
    def save(function, *arguments, **options):
        path = tmp_path / f"{function}-{len(list(tmp_path.iterdir()))}.pb.gz"
        path.write_bytes(pprof(function, *arguments, **options))
        return path
    return save


@pytest.fixture(name="one_second")
def one_second_fixture(save):
    return lambda name, hertz: save(name, ["cpu:count"], [hertz], 10**9 // hertz)


def test_different_rates_are_merged_as_time_and_the_file_says_so(tmp_path, one_second):
    merged = tmp_path / "merged.pb.gz"
    done = run("report", one_second("a", 100), one_second("b", 1000), one_second("c", 100),
               "-o", merged, "-o", "-")
    assert parse_folded(done.stdout) == {(name,): 10**6 for name in "abc"}
    assert done.stderr.count("different rates") == 1

    for order in (1, -1):
        again = run("report", *[merged, one_second("d", 250)][::order])
        assert parse_folded(again.stdout) == {(name,): 10**6 for name in "abcd"}
        assert f"in {merged}, the merged profiles were sampled at different" in again.stderr
    for kind in ("table", "svg", "html"):
        assert "different rates" in run("report", merged, "--focus=a", "--format", kind).stdout


def test_equal_rates_stay_samples(one_second):
    done = run("report", one_second("a", 100), one_second("b", 100))
    assert (done.stdout, done.stderr) == ("a 100\nb 100\n", "")


def test_an_unknown_rate_gives_a_warning(save, one_second):
    assert "unknown rates" in run("report", one_second("a", 100),
                                  save("b", ["cpu:count"], [5])).stderr


def test_a_filtered_profile_keeps_its_share_when_it_becomes_time(tmp_path, one_second):
    run("report", one_second("a", 100), one_second("b", 100), "--focus=a", "-o",
        tmp_path / "half.pb.gz")
    assert "(2,000,000 of 3,000,000)" in run("report", tmp_path / "half.pb.gz",
                                             one_second("c", 1000), "--format=table").stdout
    assert "not filtered alike" in run("diff", tmp_path / "half.pb.gz", one_second("a", 100)).stderr


def test_a_comparison_of_different_rates_says_that_counts_do_not_compare(one_second):
    done = run("diff", one_second("a", 100), one_second("a", 1000), "--format=table")
    assert "counts do not" in done.stdout and "counts do not" in done.stderr
    assert "No function's share changed" in done.stdout


@pytest.mark.parametrize("command, expected", [("report", "f 14\n"), ("diff", "f 7 7\n")])
def test_the_first_files_sample_type_is_taken_from_all(save, command, expected):
    heap = ("f", ["alloc_space:bytes", "inuse_space:bytes"], [900, 7])
    done = run(command, save(*heap), save(*heap, default="alloc_space"))
    assert done.stdout == expected and "defaults to alloc_space" in done.stderr


@pytest.mark.parametrize("command", ["report", "diff"])
def test_different_events_of_one_unit_give_a_warning(save, command):
    done = run(command, save("f", ["read:bytes"], [1]), save("f", ["sent:bytes"], [1]),
               "--format=table")
    for text in (done.stderr, done.stdout):
        assert "count different events (read, against sent)" in text
