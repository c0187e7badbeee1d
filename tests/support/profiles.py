"""Saved profiles to feed the program, and other tools' readings of the ones that it writes."""
import re
import subprocess
from pathlib import Path
from typing import Any, Iterable

from support.program import ROOT, TIMEOUT

VERSION_1 = ROOT / "tests/cli/profiles/version-1.pb.gz"
FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


def tool(*command: Any, **options: Any) -> subprocess.CompletedProcess:
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False,
                          timeout=TIMEOUT, **options)
    assert done.returncode == 0, done.stderr
    return done


def flamegraph_pl_total(folded: str) -> int:
    """Requires that no line is ignored, or taken for half of a comparison."""
    drawn = tool("perl", FLAMEGRAPH_PL, input=folded)
    assert drawn.stderr == ""
    total = re.search(r"<title>all \(([\d,]+) samples, 100%\)", drawn.stdout)
    assert total and not re.search(r"%; [+-]?\d", drawn.stdout)
    return int(total[1].replace(",", ""))


def pprof_top(path: Path, *options: str) -> tuple[int, dict[str, tuple[int, int]]]:
    """What `go tool pprof -top` shows: the total, and each function's flat and cumulative."""
    text = tool("go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=0", *options,
                path).stdout
    total = re.search(r"of (\d+)[a-z]* total", text)
    assert total, text
    rows = re.findall(r"^ *(\d+)[a-z]* +\S+% +\S+% +(\d+)[a-z]* +\S+%  (.*?)(?: \(\S*inline\))?$",
                      text, re.MULTILINE)
    return int(total[1]), {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def function_totals(stacks: dict[tuple[str, ...], int]) -> dict[str, tuple[int, int]]:
    """Each frame's self and total weight."""
    totals: dict[str, tuple[int, int]] = {}
    for stack, count in stacks.items():
        for frame in set(stack):
            own, total = totals.get(frame, (0, 0))
            totals[frame] = (own + count * (frame == stack[-1]), total + count)
    return totals


def varint(number: int) -> bytes:
    number &= (1 << 64) - 1
    return bytes([number]) if number < 0x80 else bytes([number & 0x7f | 0x80]) + varint(number >> 7)


def field(number: int, value: int | bytes) -> bytes:
    """One field of a protobuf message."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def pprof_sample(locations: Iterable[int], value: int = 1) -> bytes:
    return field(2, field(1, b"".join(map(varint, locations))) + field(2, value))


def pprof_location(number: int, functions: Iterable[int]) -> bytes:
    return field(4, field(1, number) + b"".join(field(4, field(1, one)) for one in functions))


def pprof_tables(*names: str, unit: str = "count") -> bytes:
    """Another program's sample type, strings and functions, which are numbered from 1."""
    strings = ["", "samples", unit, *names]
    return (field(1, field(1, 1) + field(2, 2))
            + b"".join(field(5, field(1, 1 + i) + field(2, 3 + i)) for i in range(len(names)))
            + b"".join(field(6, text.encode()) for text in strings))


def pprof_of_waits(waits: dict[str, list[int]], first_bucket: int | None = None) -> bytes:
    """A file of ours, by its documented numbers. Functions under main have these waits, in ns."""
    def bucket_of(length: int) -> int:
        doublings = max(length.bit_length() - 9, 0)
        return 4 * doublings + (length >> doublings + 6)

    names = ["main", *waits]
    stored = pprof_tables(*names, "off-cpu", unit="microseconds")
    for number in range(1, len(names) + 1):
        stored += field(4, field(1, number) + field(4, field(1, number)) + field(102, 2 + number))
    for number, lengths in enumerate(waits.values(), 2):
        buckets = [*map(bucket_of, lengths)]
        counts = [buckets.count(bucket) for bucket in range(min(buckets), max(buckets) + 1)]
        durations = (field(1, sum(lengths)) + field(2, min(lengths)) + field(3, max(lengths))
                     + field(4, first_bucket or min(buckets))
                     + field(5, b"".join(map(varint, counts))))
        stored += field(2, field(1, bytes([number, 1])) + field(2, sum(lengths) // 1000)
                        + field(101, len(lengths)) + field(102, durations))
    event = field(1, 3 + len(names)) + field(2, 2) + field(6, 1)
    return stored + field(100, 1) + field(101, field(1, event))
