"""Asks `report` for the lines of chosen addresses, and asks addr2line the same."""
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable

from support.http_server import direct_environment
from support.pprof import Line, Pprof
from support.profiles import field, pprof_sample
from support.program import run
from support.user_programs import call

CORE, MODULE, USER = 1, 2, 4
RELEASE = "6.1.0-test"


@dataclass(frozen=True)
class Instruction:
    function: str
    offset: int
    address: int  # in the file's own terms


@dataclass(frozen=True)
class Code:
    """A file as it was mapped, `shift` bytes above its own addresses."""
    kind: int
    name: str
    build_id: str
    shift: int = 0
    start: int = 0
    file_offset: int = 0


def build_id(path: Path) -> str:
    found = re.search(r"Build ID: (\w+)", call("readelf", "--notes", path))
    assert found
    return found[1]


def functions(path: Path, section: str = ".text",
              program: str = "objdump") -> list[tuple[str, int, int]]:
    """Each one's name, start and size."""
    rows = re.findall(rf"^(\w+) .{{6}}F {re.escape(section)}\t(\w+) +(?:\.hidden )?(\S+)$",
                      call(program, "--syms", path), re.MULTILINE)
    return [(name, int(start, 16), int(size, 16)) for start, size, name in rows if int(size, 16)]


def every_byte(path: Path, section: str = ".text") -> list[Instruction]:
    return [Instruction(name, offset, start + offset)
            for name, start, size in functions(path, section) for offset in range(size)]


def saved_profile(code: Code, instructions: Iterable[Instruction], stext: int = 0,
                  is_return: bool = False, release: str = RELEASE) -> bytes:
    """Our pprof, with a sample at each instruction; or at the return address that follows it."""
    strings = {"": 0}

    def text(value: str) -> int:
        return strings.setdefault(value, len(strings))

    event = field(1, text("cpu")) + field(2, text("count"))
    parts = [
        field(100, 1), field(1, event),
        field(101, field(1, event) + field(3, text(release)) + field(5, text("_stext"))
              + field(6, stext)),
        field(3, field(1, 1) + field(2, code.start) + field(3, 2**64 - 1)
              + field(4, code.file_offset) + field(5, text(code.name))
              + field(6, text(code.build_id)))]
    for number, one in enumerate(instructions, start=1):
        name = text(one.function)
        parts += [
            field(5, field(1, number) + field(2, name)),
            field(4, field(1, number) + field(2, 1) + field(3, one.address + code.shift + is_return)
                  + field(4, field(1, number)) + field(101, code.kind) + field(102, name)
                  + field(103, one.offset + is_return) + field(104, one.function[0] != "[")
                  + field(105, is_return)),
            pprof_sample([number], number)]
    return b"".join(parts + [field(6, value.encode()) for value in strings])


def report(profile: bytes, *options: Any, status: int = 0,
           **variables: str) -> tuple[list[list[Line]], str]:
    """The lines of each of a saved_profile()'s instructions, and what was said."""
    done = run("report", *options, "--format", "pprof", input=profile, text=False, status=status,
               env=direct_environment(**variables))
    samples = sorted(Pprof(done.stdout).samples, key=lambda one: one.values) if not status else []
    return [[Line(line.function, os.path.normpath(line.file), line.line) if line.line
             else Line(line.function, "", 0) for line in sample.locations[0].lines]
            for sample in samples], done.stderr.decode()


def addr2line(path: Path, instructions: list[Instruction], *options: str,
              program: str = "addr2line") -> list[list[Line]]:
    """Its answers, in which the outermost function is the symbol, as it is in a profile."""
    output = call(program, "-afi", "-e", path, *options,
                  input="".join(f"{one.address:#x}\n" for one in instructions))
    answers = []
    for one, answer in zip(instructions, re.split(r"(?m)^0x\w+\n", output)[1:], strict=True):
        frames = [list(frame) for frame in re.findall(r"(.*)\n(.*):(\d+|\?).*\n", answer)]
        frames[-1][0] = one.function
        answers.append([Line(name, "", 0) if line in ("0", "?")
                        else Line(name, os.path.normpath(file), int(line))
                        for name, file, line in frames])
    return answers
