"""How time and memory grow with ten times the distinct stacks."""
import functools
import math
import tempfile

from bench.measure import CannotRun, interleave, require_root, target
from bench.process import CPU, RSS, cost
from support.program import PROGRAM, workload

USUAL, MANY = 100_000, 1_000_000


def profile_stacks(count: int) -> dict[str, float]:
    """The workload makes new stacks faster than they can be named, so the maps hold them all."""
    with tempfile.TemporaryFile() as folded:
        figures = cost([PROGRAM, "-e", "syscalls:sys_enter_getppid", "--map-size", f"{count // 4}K",
                        "--", workload("many_stacks"), count], stdout=folded)
        folded.seek(0)
        written = sum(1 for _ in folded)
    if written != count:
        raise CannotRun(f"the profile has {written:,} of {count:,} stacks")
    return figures


def main() -> None:
    require_root()
    usual, many = f"{USUAL:,}", f"{MANY:,}"
    results = interleave({usual: functools.partial(profile_stacks, USUAL),
                          many: functools.partial(profile_stacks, MANY)}, rounds=3)
    results.show("Stacks")
    n_log_n = round(MANY * math.log(MANY) / (USUAL * math.log(USUAL)))
    for metric in (CPU, RSS):
        target(f"Growth of {metric}", results.ratio(many, usual, metric), at_most=n_log_n)
