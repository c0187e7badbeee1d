"""Makes saved profiles with known contents, and reads text tables."""
import re
from typing import Any, NamedTuple

from support.profiles import field
from support.program import run

KERNEL, USER = 1, 4
MAPPED_AT = 0x10000


class Event(NamedTuple):
    name: str
    unit: str
    stacks: dict[str, int]
    hertz: int = 0
    is_level: bool = False


def recorded(*events: Event, seconds: float = 0, build_id: str = "ab") -> bytes:
    """Our pprof. A stack is its thread, then frames: `kernel:NAME`, `FILE:NAME` or a `[marker]`.

    `FILE:0x100+4` has no symbol, and is 4 bytes into a function at 0x100 in the file.
    """
    strings, files, frames = {"": 0}, dict[str, int](), dict[str, int]()

    def text(value: str) -> int:
        return strings.setdefault(value, len(strings))

    def location(frame: str, number: int) -> bytes:
        if frame.startswith("["):
            return field(102, text(frame))
        file, name = frame.split(":")
        name, _, offset = name.partition("+")
        common = (field(2, files.setdefault(file, len(files) + 1)) + field(103, int(offset or 0))
                  + field(101, KERNEL if file == "kernel" else USER))
        if not name.startswith("0x"):
            return common + field(3, number) + field(102, text(name)) + field(104, 1)
        return (common + field(3, MAPPED_AT + int(name, 16) + int(offset or 0))
                + field(102, text(f"[{file}]")) + field(170, 1))

    parts = [field(100, 1), field(1, b""), field(10, int(seconds * 1e9))]
    described = b""
    for index, event in enumerate(events):
        period = 10**9 // event.hertz if event.hertz else 0
        rate = field(3, text("nanoseconds" if period else "")) + field(4, period)
        described += field(1, field(1, text(event.name)) + field(2, text(event.unit)) + rate
                           + field(142, int(event.is_level)))
        for stack, weight in event.stacks.items():
            thread, *calls = stack.split(";")
            numbers = [frames.setdefault(call, len(frames) + 1) for call in reversed(calls)]
            parts.append(field(2, b"".join(field(1, number) for number in numbers)
                               + field(2, weight) + field(100, index)
                               + field(3, field(1, text("comm")) + field(2, text(thread)))))
    parts += [field(4, field(1, number) + location(frame, number))
              for frame, number in frames.items()]
    parts += [field(3, field(1, number) + field(2, MAPPED_AT) + field(3, 2 * MAPPED_AT)
                    + field(5, text(file if file == "kernel" else f"/bin/{file}"))
                    + field(6, text(build_id))) for file, number in files.items()]
    return b"".join([*parts, field(101, described), *(field(6, one.encode()) for one in strings)])


def table(command: str, *arguments: Any) -> list[str]:
    """Its lines that are not blank, with single spaces."""
    text = run(command, *arguments, "--format=table").stdout
    return [" ".join(line.split()) for line in text.splitlines() if line]


def rows(lines: list[str]) -> dict[str, tuple[int, int]]:
    """Self and total, by name and in order."""
    found = (re.fullmatch(r"\S+% ([\d,]+) \S+% ([\d,]+) (.*)", line) for line in lines)
    return {row[3]: (int(row[1].replace(",", "")), int(row[2].replace(",", "")))
            for row in found if row}
