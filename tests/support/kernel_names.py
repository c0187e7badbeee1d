"""Judges the names in profiles of a live kernel."""
import gzip
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Iterator

from support.program import Profile

# Field numbers from user/formats/pprof/pprof.proto.
MAPPINGS, LOCATIONS, STRINGS = 3, 4, 6
ID, MAPPING_ID, ADDRESS, START, END, FILE_NAME, BUILD_ID = 1, 2, 3, 2, 3, 5, 6
SYMBOL, OFFSET, IS_RETURN = 102, 103, 105
LENGTH_DELIMITED = 2


def varint(data: Iterator[int]) -> int | None:
    value = 0
    for index, byte in enumerate(data):
        value |= (byte & 0x7f) << 7 * index
        if byte < 0x80:
            return value
    return None


def fields(message: bytes) -> Iterator[tuple[int, Any]]:
    data = iter(message)
    while (key := varint(data)) is not None:
        value = varint(data) or 0
        is_bytes = key & 7 == LENGTH_DELIMITED
        yield key >> 3, bytes(next(data) for _ in range(value)) if is_bytes else value


@dataclass(frozen=True)
class Frame:
    address: int
    is_return: bool
    name: str
    offset: int
    owner: str
    build_id: str
    mapping: range


def frames_in(pprof: bytes) -> list[Frame]:
    """Every location that has an address."""
    parts = defaultdict(list)
    for number, value in fields(gzip.decompress(pprof)):
        parts[number].append(value)
    strings = [text.decode() for text in parts[STRINGS]]
    mappings = {mapping[ID]: mapping for mapping in (dict(fields(m)) for m in parts[MAPPINGS])}
    frames = []
    for location in (defaultdict(int, fields(part)) for part in parts[LOCATIONS]):
        mapping = defaultdict(int, mappings.get(location[MAPPING_ID], {}))
        frames.append(Frame(location[ADDRESS], bool(location[IS_RETURN]), strings[location[SYMBOL]],
                            location[OFFSET], strings[mapping[FILE_NAME]],
                            strings[mapping[BUILD_ID]], range(mapping[START], mapping[END])))
    return [frame for frame in frames if frame.address]


def still_loaded(frames: list[Frame]) -> list[Frame]:
    """Without those in the profiler's own programs, of which the kernel knows nothing any more."""
    return [frame for frame in frames if frame.owner != "bpf"]


def questions_about(frames: list[Frame]) -> str:
    """Input for the workload kernel_says."""
    return "".join(f"{frame.address - frame.is_return:x}\n" for frame in frames)


def disagreements(frames: list[Frame], answers: str, kallsyms: str) -> list[tuple[Frame, str]]:
    """The frames that are not, aliases aside, what the kernel's %pS said of their address."""
    symbols = {(int(address, 16), name)
               for address, _, name, *_ in map(str.split, kallsyms.splitlines())}

    def agrees(frame: Frame, answer: str) -> bool:
        said = re.fullmatch(r"(\S+)\+0x(\w+)/0x\w+(?: \[(\w+)\])?", answer)
        if not said:
            return frame.name == "[unknown]"
        start = frame.address - frame.is_return - int(said[2], 16)
        return (start == frame.address - frame.offset
                and (frame.name == said[1] or (start, frame.name) in symbols)
                and frame.owner in ([said[3]] if said[3] else ["kernel", "bpf"]))

    return [pair for pair in zip(frames, answers.splitlines(), strict=True) if not agrees(*pair)]


@dataclass
class Churn:
    """The samples that were taken while the workload bpf_churn ran its programs."""
    programs: set[int]
    right: int
    wrong: list[tuple[str, ...]]
    unknown: int

    @classmethod
    def of(cls, profile: Profile) -> "Churn":
        churn = cls(set(), 0, [], 0)
        for stack, count in profile.stacks.items():
            # A sample inside the renaming can see parts of two names.
            if not re.fullmatch(r"run_\d+", stack[0]):
                continue
            number = int(stack[0].removeprefix("run_"))
            own = rf"bpf_prog_[0-9a-f]{{16}}_spin_{number}_longer_than_an_object_name"
            caller, program = next((pair for pair in zip(stack, stack[1:])
                                    if re.match(r"bpf_prog_[0-9a-f]{16}|\[unknown", pair[1])),
                                   ("", ""))
            if re.fullmatch(own, program):
                churn.programs.add(number)
                churn.right += count
            elif program.startswith("[unknown"):
                churn.unknown += count
            # Another tracer's program may run in this thread too, but the test run never calls it.
            elif "_spin_" in program or "test_run" in caller:
                churn.wrong.append(stack)
        return churn


def ranges_in(output: str) -> list[range]:
    """Where the workload bpf_churn said that its programs were."""
    return [range(int(start, 16), int(start, 16) + int(size))
            for start, size in re.findall(r"loaded (\w+) (\d+)", output)]
