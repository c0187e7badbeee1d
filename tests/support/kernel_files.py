"""Makes up a kernel's files, in any word size and byte order, and asks the resolver about them."""
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Mapping

from support.program import run

UNKNOWN = "[unknown] -"

ET_EXEC, ET_CORE, PT_LOAD = 2, 4, 1
SHT_SYMTAB, SHT_STRTAB, SHT_NOTE, SHT_NOBITS = 2, 3, 7, 8
SHF_ALLOC, SHF_EXECINSTR, STB_GLOBAL, NT_GNU_BUILD_ID = 2, 4, 1, 3
# A symbol's type, and the index of its section in what vmlinux() makes.
FUNCTION, LABEL, DATA, CONSTANT = (2, 1), (0, 1), (1, 2), (0, 0xfff1)
Symbol = tuple[str, int, int, tuple[int, int]]


@dataclass(frozen=True)
class Layout:
    bits: int = 64
    order: str = "<"

    def pack(self, fields: str, *values: int) -> bytes:
        """As struct.pack, with W for a word."""
        return struct.pack(self.order + fields.replace("W", "Q" if self.bits == 64 else "I"),
                           *values)

    def file(self, kind: int, programs: list[bytes], sections: list[bytes], body: bytes) -> bytes:
        """The header, then the body, then the one table that is not empty."""
        table = self.header_size + len(body)
        ident = b"\x7fELF" + bytes([self.bits // 32, 1 + (self.order == ">"), 1])
        return b"".join([
            ident.ljust(16, b"\0"),
            self.pack("HHIWWWIHHHHHH", kind, 0, 1, 0, table if programs else 0,
                      table if sections else 0, 0, self.header_size, len(b"".join(programs[:1])),
                      len(programs), len(b"".join(sections[:1])), len(sections), 0),
            body, *programs, *sections])

    @property
    def header_size(self) -> int:
        return 64 if self.bits == 64 else 52

    def kcore(self, *ranges: tuple[int, int], page: int = 4096) -> bytes:
        return self.file(ET_CORE, [
            self.pack("IIWWWWWW", PT_LOAD, 7, 0, start, 0, size, size, page) if self.bits == 64
            else self.pack("IWWWWWIW", PT_LOAD, 0, start, 0, size, size, 7, page)
            for start, size in ranges], [], b"")

    def notes(self, build_id: str) -> bytes:
        """A note of the same type from another vendor comes first, as it does on x86."""
        value = bytes.fromhex(build_id)
        return (self.pack("III", 4, 4, NT_GNU_BUILD_ID) + b"Xen\0none"
                + self.pack("III", 4, len(value), NT_GNU_BUILD_ID) + b"GNU\0" + value)

    def symbol(self, name: int, address: int, size: int, kind: tuple[int, int]) -> bytes:
        info = STB_GLOBAL << 4 | kind[0]
        if self.bits == 64:
            return self.pack("IBBHWW", name, info, 0, kind[1], address, size)
        return self.pack("IWWBBH", name, address, size, info, 0, kind[1])

    def vmlinux(self, symbols: Iterable[Symbol], build_id: str = "ab" * 20) -> bytes:
        table, names = self.symbol(0, 0, 0, (0, 0)), b"\0"
        for name, address, size, kind in symbols:
            table += self.symbol(len(names), address, size, kind)
            names += name.encode() + b"\0"
        parts = [(0, 0, b""), (SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, b""),
                 (SHT_NOBITS, SHF_ALLOC, b""), (SHT_SYMTAB, 0, table),
                 (SHT_NOTE, SHF_ALLOC, self.notes(build_id)), (SHT_STRTAB, 0, names)]
        sections, body = [], b""
        for section_type, flags, content in parts:
            sections.append(self.pack("IIWWWWIIWW", 0, section_type, flags, 0,
                                      self.header_size + len(body), len(content), len(parts) - 1,
                                      0, 1, 0))
            body += content
        return self.file(ET_EXEC, [], sections, body + bytes(-len(body) % 8))


LAYOUTS = [Layout(bits, order) for bits in (32, 64) for order in "<>"]


def lay_out(root: Path, files: Mapping[str, str | bytes]) -> Path:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def parse_answers(output: str) -> list[str]:
    """Each line of `resolve` as "NAME+0xOFFSET OWNER"."""
    return [" ".join(line.split("\t")[1:3]) for line in output.splitlines()]


def resolve(addresses: Iterable[int], *options: Any) -> list[str]:
    return parse_answers(run("resolve", *options,
                             input="".join(f"{address:x}\n" for address in addresses)).stdout)


def check(expected: Mapping[int, str], *options: Any) -> None:
    wrong = [f"{address:x}: {answer}, not {expected[address]}"
             for address, answer in zip(expected, resolve(expected, *options), strict=True)
             if answer != expected[address]]
    assert not wrong, wrong[:10]


def segments(*options: Any) -> list[tuple[Any, ...]]:
    """Start, end, owner, the sources of the two bounds, and the build ID."""
    rows = (line.split("\t") for line in run("segments", *options).stdout.splitlines())
    return [(int(start, 16), int(end, 16), *rest) for start, end, *rest in rows]
