"""Builds the workload go_stacks, and checks profiles of Go programs. $GO chooses the compiler."""
import bisect
import gzip
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from support.pprof import Pprof, decode, number
from support.program import Profile, run
from support.user_programs import SOURCES, call

GO = os.environ.get("GO", "go")
GO_CHAIN = ("main.outer", "main.inner")


def build_go(output: Path, *flags: str, **environment: str) -> Path:
    call(GO, "build", *flags, "-o", output, ".", cwd=SOURCES / "user" / "go_stacks",
         env={**os.environ, "CC": "gcc", "CGO_ENABLED": "1", "GOFLAGS": "-buildvcs=false",
              **environment})
    return output


def go_version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", call(GO, "env", "GOVERSION"))[:2]))


def frames_of(stack: tuple[str, ...]) -> list[str]:
    """Only the symbol table marks the functions that are in assembler."""
    return [frame.removesuffix(".abi0") for frame in stack]


def assert_reaches_callers(result: Profile, *through: str, among: str = "") -> None:
    """Nearly all the stacks that have the last frame, and `among`, have them all in order."""
    def is_whole(stack: list[str]) -> bool:
        rest = iter(stack)
        return all(frame in rest for frame in (*GO_CHAIN, *through))

    stacks = [(frames_of(stack), count) for stack, count in result.stacks.items()]
    stacks = [(stack, count) for stack, count in stacks
              if {through[-1], among or through[-1]} <= set(stack)]
    whole = sum(count for stack, count in stacks if is_whole(stack))
    assert whole >= 5 and whole >= 0.85 * sum(count for _, count in stacks), result.stacks


def sampled_names(data: bytes, program: Path) -> dict[int, str]:
    """Each location in the program, by its address in the file's own terms."""
    pprof, file = Pprof(data), decode(gzip.decompress(data))
    mappings = {number(mapping, 1): mapping for mapping in map(decode, file[3])
                if pprof.strings[number(mapping, 5)] == str(program)}
    segments = [[int(word, 16) for word in line.split()[1:5]]
                for line in call("readelf", "-lW", program).splitlines() if "LOAD" in line]
    names = {}
    for location in map(decode, file[4]):
        if mapping := mappings.get(number(location, 2)):
            at = number(location, 3) - number(mapping, 2) + number(mapping, 4)
            address, = (at - offset + start for offset, start, _, size in segments
                        if 0 <= at - offset < size)
            lines = pprof.locations[number(location, 1)].lines
            names[address] = lines[-1].function if lines else ""
    return names


def assert_names_agree(stripped: Path, twin: Path, *arguments: Any) -> int:
    """On every sampled address in Go code. Gives how many there were."""
    with tempfile.TemporaryDirectory() as folder:
        run("-U", "-F", 4999, "-o", f"{folder}/out.pb.gz", "--", stripped, *arguments)
        names = sampled_names(Path(folder, "out.pb.gz").read_bytes(), stripped)
    symbols = [line.split(maxsplit=3) for line in call("nm", "-nS", twin).splitlines()]
    marks = {symbol[-1]: int(symbol[0], 16) for symbol in symbols
             if symbol[-1] in ("runtime.text", "runtime.etext")}
    functions = [(int(symbol[0], 16), symbol[3].removesuffix(".abi0")) for symbol in symbols
                 if len(symbol) == 4 and symbol[2] in "tT"]
    expected = {address: functions[bisect.bisect(functions, (address + 1, "")) - 1][1]
                for address in names if marks["runtime.text"] <= address < marks["runtime.etext"]}
    # Before Go 1.21, the runtime's table leaves out type arguments. Only it keeps middle dots.
    different = {address: (names[address], name) for address, name in expected.items()
                 if names[address] != name
                 and names[address].replace("\u00b7", ".").split("[...]")[0] != name.split("[")[0]}
    assert len(expected) > 50 and not different, different
    return len(expected)
