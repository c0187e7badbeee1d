"""Reads the durations in a table that was written to a file."""
from dataclasses import dataclass


@dataclass
class Row:
    """In microseconds."""
    hits: int
    time: float
    mean: float
    p50: float
    p99: float
    longest: float


def durations_by(what: str, table: str) -> dict[str, Row]:
    """`what` is "stack", "function" or "call"."""
    part = table.partition(f"\nDurations by {what}, in microseconds:\n")[2].partition("\n\n")[0]
    rows = {}
    for line in part.splitlines()[1:]:
        hits, *times, name = line.split(None, 6)
        rows[name] = Row(int(hits), *map(float, times))
    return rows
