"""Hits and durations in saved profiles."""
import pytest

from support.durations import Row, durations_by
from support.profiles import VERSION_1, field, pprof_of_waits, pprof_top
from support.program import run

MS = 1_000_000
WAITS = {"two": [200 * MS] * 2, "eighty": [5 * MS] * 80, "brief": [300]}


@pytest.fixture(name="save")
def saver(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def table(*arguments):
    return run("report", "--format", "table", *arguments).stdout


def test_the_table_tells_two_waits_from_eighty(save):
    text = table(save("waits", pprof_of_waits(WAITS)))
    assert "  SELF%     SELF   TOTAL%    TOTAL  FUNCTION\n 50.00%  400,000   50.00%" in text
    assert durations_by("stack", text) == {
        "main;two": Row(2, 400_000, 200_000, 200_000, 200_000, 200_000),
        "main;eighty": Row(80, 400_000, 5000, 5000, 5000, 5000)}
    main = durations_by("function", text)["main"]
    assert (main.hits, main.time, main.longest) == (82, 800_000, 200_000)
    assert 5000 <= main.p50 <= 6250 and main.p99 == 200_000


def test_they_survive_merging_filtering_and_storing(save, tmp_path):
    paths = save("a", pprof_of_waits(WAITS)), save("b", pprof_of_waits({"eighty": [900 * MS]}))
    merged = tmp_path / "merged.pb.gz"
    run("report", *paths, "--ignore", "two", "--value", "hits", "-o", merged)
    ((stack, row),) = durations_by("stack", table(merged)).items()
    assert (stack, row.hits, row.time, row.longest) == ("main;eighty", 81, 1_300_000, 900_000)
    assert run("report", merged, "--value", "hits").stdout == "main;brief 1\nmain;eighty 81\n"
    assert pprof_top(merged, "-unit=us")[0] == 1_300_000


def test_a_wait_for_a_cpu_is_no_hit_of_the_functions_above_it(save):
    text = table(save("waits", pprof_of_waits({"read": [MS] * 3, "[run queue]": [MS] * 4})))
    assert {name: row.hits for name, row in durations_by("function", text).items()} == {
        "main": 3, "read": 3, "[run queue]": 4}


def test_diff_compares_hits(save):
    before = save("before", pprof_of_waits({"a": [MS] * 3, "b": [3 * MS]}))
    after = save("after", pprof_of_waits({"a": [3 * MS], "b": [MS] * 3}))
    assert run("diff", before, after).stdout == "main;a 3000 3000\nmain;b 3000 3000\n"
    assert run("diff", before, after, "--value", "hits").stdout == "main;a 3 1\nmain;b 1 3\n"


def test_a_profile_without_hits_is_refused_by_name(save, tmp_path):
    waits, output = save("waits", pprof_of_waits(WAITS)), tmp_path / "out.txt"
    for path in (VERSION_1, save("plain.folded", b"main;work 5\n")):
        for command in (["report", path], ["report", waits, path], ["diff", waits, path]):
            errors = run(*command, "--value", "hits", "-o", output, status=1).stderr
            assert f"{path} has weights but no hits" in errors and not output.exists()


def test_hits_that_would_cover_only_a_part_are_dropped(save, tmp_path):
    stored = pprof_of_waits(WAITS)
    older = save("older", stored.removesuffix(field(6, 1)) + field(6, 0))
    merged = tmp_path / "merged.pb.gz"
    errors = run("report", save("newer", stored), older, "-o", merged).stderr
    assert f"{older} has no hits" in errors
    assert "1,600,000 microseconds" in table(merged) and "HITS" not in table(merged)
    run("report", merged, "--value", "hits", status=1)


@pytest.mark.parametrize("first", [128, 2**32 - 1])
def test_a_histogram_past_the_last_bucket_is_damage(save, first):
    assert "damaged" in run("report", save("bad", pprof_of_waits(WAITS, first)), status=1).stderr
