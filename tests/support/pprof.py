"""Decodes protobuf and pprof by their published field numbers, with none of the program's code."""
import gzip
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

Message = dict[int, list[Any]]
VARINT, LENGTH_DELIMITED = 0, 2


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    number = shift = 0
    while True:
        number |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return number, at


def decode(data: bytes) -> Message:
    """Each field's values: numbers, or bytes that may be a message themselves."""
    message: Message = defaultdict(list)
    at = 0
    while at < len(data):
        key, at = read_varint(data, at)
        value, at = read_varint(data, at)
        assert key & 7 in (VARINT, LENGTH_DELIMITED)
        if key & 7 == VARINT:
            message[key >> 3].append(value)
        else:
            assert at + value <= len(data)
            message[key >> 3].append(data[at:at + value])
            at += value
    return message


def number(message: Message, field: int) -> int:
    return int(message[field][-1]) if message[field] else 0


def packed(message: Message, field: int) -> list[int]:
    data, at, numbers = b"".join(message[field]), 0, []
    while at < len(data):
        value, at = read_varint(data, at)
        numbers.append(value)
    return numbers


@dataclass(frozen=True)
class Line:
    function: str
    file: str
    line: int


@dataclass
class Location:
    address: int
    lines: list[Line]  # innermost first


@dataclass
class Sample:
    locations: list[Location]  # leaf first
    values: list[int]
    label_count: int
    labels: dict[str, str]  # those that are text


class Pprof:
    def __init__(self, gzipped: bytes):
        data = gzip.decompress(gzipped)
        file = decode(data)
        self.size = len(data)
        self.strings = [text.decode() for text in file[6]]
        self.sample_types = [self.value_type(message) for message in file[1]]
        self.period_type = self.value_type(b"".join(file[11]))
        self.time_ns, self.duration_ns, self.period = (number(file, at) for at in (9, 10, 12))
        self.functions = {number(function, 1): function for function in map(decode, file[5])}
        self.locations = {
            number(location, 1): Location(number(location, 3), [*map(self.line, location[4])])
            for location in map(decode, file[4])}
        self.samples = [Sample([self.locations[at] for at in packed(sample, 1)], packed(sample, 2),
                               len(sample[3]), self.text_labels(sample[3]))
                        for sample in map(decode, file[2])]

    def text_labels(self, messages: list[bytes]) -> dict[str, str]:
        return {self.strings[number(label, 1)]: self.strings[number(label, 2)]
                for label in map(decode, messages) if number(label, 2)}

    def value_type(self, data: bytes) -> str:
        return ":".join(self.strings[number(decode(data), field)] for field in (1, 2))

    def line(self, data: bytes) -> Line:
        line = decode(data)
        function = self.functions[number(line, 1)]
        return Line(self.strings[number(function, 2)], self.strings[number(function, 4)],
                    number(line, 2))
