"""Writes profiles that have windows and cells, and reads their cells, from pprof.proto alone."""
import gzip
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from . import pprof

MILLISECOND, SECOND = 10**6, 10**9
CELL_NS = 20 * MILLISECOND
START_NS = 1_767_225_600 * SECOND  # 2026-01-01 00:00:00 UTC
CORE_CODE, USER_CODE = 1, 4


class Run(NamedTuple):
    """Each of `cells` cells, from number `first`, has this weight and these hits."""
    first: int
    weight: int = 1
    hits: int = 1
    cells: int = 1


@dataclass
class Window:
    duration_ns: int
    start_ns: int = START_NS
    cell_ns: int = CELL_NS  # 0 for a window without a timeline, which is one cell
    lead_ns: int = 0


@dataclass
class Event:
    name: str = "cpu"
    unit: str = "samples"
    period_ns: int = SECOND // 99


@dataclass
class Stack:
    folded: str  # "thread;user_function;kernel_function_[k]"
    runs: Sequence[Run] = field(default_factory=list)
    event: int = 0


OFF_CPU = Event("off-cpu", "microseconds", 0)


def varint(value: int) -> bytes:
    data = bytearray()
    while value >= 0x80:
        data.append(value & 0x7f | 0x80)
        value >>= 7
    data.append(value)
    return bytes(data)


def message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(varint(number << 3 | 2) + varint(len(value)) + value if isinstance(value, bytes)
                    else varint(number << 3) + varint(value) for number, value in fields)


def pack_runs(runs: Iterable[Run]) -> bytes:
    data, end = bytearray(), 0
    for first, weight, hits, cells in runs:
        rest = ((cells, weight, hits) if cells > 1 else (weight, hits) if weight != hits
                else (hits,) if hits != 1 else ())
        zigzag = 2 * (first - end) if first >= end else 2 * (end - first) - 1
        data += b"".join(map(varint, (zigzag * 4 + len(rest), *rest)))
        end = first + cells
    return bytes(data)


def unpack_runs(data: bytes) -> Iterator[Run]:
    numbers, end = iter(pprof.packed({0: [data]}, 0)), 0
    for head in numbers:
        zigzag, form = divmod(head, 4)
        cells = next(numbers) if form == 3 else 1
        weight = next(numbers) if form else 1
        run = Run(end + (~(zigzag // 2) if zigzag % 2 else zigzag // 2), weight,
                  next(numbers) if form >= 2 else weight, cells)
        end = run.first + cells
        yield run


class Writer:
    """Takes the stacks one at a time, so that a large profile is never unpacked in memory."""

    def __init__(self, windows: Sequence[Window], events: Sequence[Event] = (Event(),)):
        self.windows, self.events = windows, events
        self.strings = {"": 0}
        self.locations: dict[str, int] = {}
        self.pieces: list[bytes] = []
        self.hits = 0
        self.losses: dict[str, int] = {}

    def text(self, text: str) -> int:
        return self.strings.setdefault(text, len(self.strings))

    def location(self, frame: str) -> int:
        if frame not in self.locations:
            number = self.locations[frame] = len(self.locations) + 1
            name = self.text(frame.removesuffix("_[k]"))
            kind = CORE_CODE if frame.endswith("_[k]") else 0 if frame[0] == "[" else USER_CODE
            self.pieces.append(message(
                (5, message((1, number), (2, name))),
                (4, message((1, number), (4, message((1, number))), (101, kind), (102, name),
                            (104, int(kind != 0))))))
        return self.locations[frame]

    def add_packed(self, folded: str, cells: bytes, weight: int, hits: int, event: int = 0) -> None:
        thread, *frames = folded.split(";")
        values = [weight * (event == i) for i in range(len(self.events)) if len(self.events) > 1]
        self.hits += hits
        self.pieces.append(message((2, message(
            (1, b"".join(varint(self.location(frame)) for frame in reversed(frames))),
            (2, b"".join(map(varint, [*values, weight]))),
            (3, message((1, self.text("comm")), (2, self.text(thread)))),
            (100, event), (101, hits), (150, cells)))))

    def add(self, stack: Stack) -> None:
        self.add_packed(stack.folded, pack_runs(stack.runs),
                        sum(run.weight * run.cells for run in stack.runs),
                        sum(run.hits * run.cells for run in stack.runs), stack.event)

    def header(self) -> bytes:
        types = [(event.name, event.unit) for event in self.events]
        types += [("total", "count")] * (len(types) > 1)
        events = [message((1, self.text(event.name)), (2, self.text(event.unit)),
                          (3, self.text("nanoseconds" if event.period_ns else "")),
                          (4, event.period_ns), (6, 1)) for event in self.events]
        return message(
            *((1, message((1, self.text(name)), (2, self.text(unit)))) for name, unit in types),
            (9, min(window.start_ns for window in self.windows)),
            (10, sum(window.duration_ns for window in self.windows)), (100, 1),
            (101, message(*((1, event) for event in events), (2, self.text("example")),
                          (7, self.hits + sum(self.losses.values())), (8, self.hits),
                          *((9, message((1, self.text(reason)), (2, events)))
                            for reason, events in self.losses.items()))),
            *((150, message((1, window.start_ns), (2, window.duration_ns), (3, window.cell_ns),
                            (4, window.lead_ns))) for window in self.windows))

    def save(self, path: Path) -> Path:
        with gzip.open(path, "wb", compresslevel=1) as file:
            file.write(self.header())
            file.writelines(self.pieces)
            file.write(message(*((6, text.encode()) for text in self.strings)))
        return path


def write(path: Path, stacks: Iterable[Stack], window: Window,
          events: Sequence[Event] = (Event(),)) -> Path:
    """One window. For several, write a file for each and merge them with `report`."""
    writer = Writer([window], events)
    for stack in stacks:
        writer.add(stack)
    return writer.save(path)


class Timeline:
    """A file's windows, and the cells of each stack, as folded text without suffixes."""

    def __init__(self, path: Path):
        gzipped = path.read_bytes()
        file = pprof.decode(gzip.decompress(gzipped))
        self.windows = [Window(*(pprof.number(window, at) for at in (2, 1, 3, 4)))
                        for window in map(pprof.decode, file[150])]
        self.runs: dict[str, list[Run]] = {}
        for sample, stored in zip(pprof.Pprof(gzipped).samples, map(pprof.decode, file[2])):
            folded = ";".join(line.function for location in reversed(sample.locations)
                              for line in reversed(location.lines))
            self.runs.setdefault(folded, []).extend(unpack_runs(b"".join(stored[150])))

    def by_cell(self, text: str = "", value: str = "weight") -> Counter[int]:
        """The weight or the hits of the stacks that have `text`."""
        amounts: Counter[int] = Counter()
        for run in (run for folded, runs in self.runs.items() if text in folded for run in runs):
            for cell in range(run.first, run.first + run.cells):
                amounts[cell] += getattr(run, value)
        return +amounts

    def between(self, from_ns: int, until_ns: int, text: str = "", value: str = "weight") -> int:
        """In the cells of a single window whose middles are within these Unix times."""
        window, = self.windows
        middle = window.start_ns - window.lead_ns + window.cell_ns // 2
        return sum(amount for cell, amount in self.by_cell(text, value).items()
                   if from_ns <= middle + cell * window.cell_ns < until_ns)


class Phase(NamedTuple):
    """As tests/workloads/phases.c prints it."""
    name: str
    start_ns: int
    end_ns: int
    rounds: int

    def widened(self, by_ns: int = CELL_NS) -> tuple[int, int]:
        return self.start_ns - by_ns, self.end_ns + by_ns


def parse_phases(text: str) -> list[Phase]:
    return [Phase(name, *map(int, numbers)) for name, *numbers in map(str.split, text.splitlines())]
