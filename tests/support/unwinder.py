"""What every run of the cached unwinder has to show."""
from support.program import Profile

VERIFY = ("-K", "--kernel-unwinder", "verify")
LEAST_CACHED_SHARE = 0.95


def check_served(profile: Profile) -> None:
    counts = profile.stats["unwinder"]
    assert counts["cached"] >= LEAST_CACHED_SHARE * (counts["cached"] + counts["kernel"]), counts
    assert counts["cached"] > 0


def check_exact(profile: Profile) -> None:
    assert profile.stats["unwinder"]["mismatched"] == 0
    assert "disagreed" not in profile.stderr


def check_verified(profile: Profile) -> None:
    check_exact(profile)
    assert "cached unwinder" not in profile.stderr
    check_served(profile)
