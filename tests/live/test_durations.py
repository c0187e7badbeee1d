"""Hits and durations, as the kernel counts them."""
import pytest

from support.durations import durations_by
from support.program import parse_folded, profile, run

pytestmark = pytest.mark.timed

SLEEPS = ("-K", "-e", "off-cpu", "--state", "S", "--comm", "sleep")


def sleeps_in(*paths):
    table = run("report", "--format", "table", *paths).stdout
    return durations_by("function", table)["hrtimer_nanosleep"]


def test_many_short_sleeps_and_a_long_one(tmp_path):
    saved = tmp_path / "sleeps.pb.gz"
    result = profile(*SLEEPS, "--value", "hits", "-o", saved, "--",
                     "sh", "-c", "for i in $(seq 20); do sleep 0.02; done; sleep 0.5")
    assert result.under("hrtimer_nanosleep") == 21
    row = sleeps_in(saved)
    assert row.hits == 21 and row.mean == pytest.approx(900_000 / 21, rel=0.1)
    assert row.p50 == pytest.approx(20_000, rel=0.25)
    assert row.p99 == row.longest == pytest.approx(500_000, rel=0.05)


@pytest.mark.parametrize("seconds", [1.2, 60], ids=["ends", "outlasts"])
def test_a_sleep_through_many_windows_is_one_hit(tmp_path, seconds):
    run(*SLEEPS, "--interval", "200ms", *["-d", 1.2] * (seconds > 2),
        "-o", tmp_path / "%s.pb.gz", "--", "sleep", seconds)
    windows = list(tmp_path.iterdir())
    row = sleeps_in(*windows)
    assert len(windows) > 4 and row.hits == 1
    assert row.mean == row.longest == pytest.approx(1_200_000, rel=0.1)
    stacks = parse_folded(run("report", *windows, "--focus", "nanosleep").stdout)
    assert sum(stacks.values()) == pytest.approx(row.time, abs=len(windows) + 1)


def test_hits_of_a_weighted_event_include_those_that_weigh_nothing(tmp_path):
    saved = tmp_path / "writes.pb.gz"
    result = profile("-K", "-e", "syscalls:sys_exit_write", "--weight", "ret", "-o", saved, "--",
                     "sh", "-c", "exec 2>&-; echo a >/dev/full; :")
    assert result.total == 0 < result.stats["recorded"]
    stacks = parse_folded(run("report", saved, "--value", "hits").stdout)
    assert sum(stacks.values()) == result.stats["recorded"]
