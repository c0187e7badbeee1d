"""Writes the smallest files in the formats of Go's runtime and of JIT compilers."""
import struct
import tempfile
from pathlib import Path

from support.user_programs import call

# For each magic number: the words of the header after the count, and the size of an address.
GO_FORMATS = {0xfffffffb: ("", ".quad"),
              0xfffffffa: ("0, names - table, 0, 0, values - table, index - table", ".quad"),
              0xfffffff0: ("0, 0, names - table, 0, 0, values - table, index - table", ".long"),
              0xfffffff1: ("0, 0, names - table, 0, 0, values - table, index - table", ".long")}


def go_program(magic: int) -> bytes:
    """A library with two functions of 16 bytes, runtime.systemstack and main.work."""
    words, address = GO_FORMATS[magic]
    text = "text + " if address == ".quad" else ""
    names, values, records = ("names", "values", "index") if words else ("table",) * 3
    source = f"""
        .text; .skip 16; text: .skip 32
        .section .gopclntab, "aw"; table: .long {magic}; .byte 0, 0, 1, 8; .quad 2; .quad {words}
        index: {address} {text}0, one - {records}, {text}16, two - {records}, {text}32
        one: {address} {text}0; .long names - {names}, 0, 0, sizes - {values}; .skip 28
        two: {address} {text}16; .long work - {names}, 0, 0, sizes - {values}; .skip 28
        names: .asciz "runtime.systemstack"; work: .asciz "main.work"
        values: .byte 0; sizes: .byte 2, 4, 48, 12, 0
        .section .noptrdata, "aw"; .quad table, names; .skip 144; .quad text, text + 32, text
        """
    with tempfile.TemporaryDirectory() as folder:
        call("gcc", "-shared", "-nostdlib", "-s", "-Wl,-z,noseparate-code,-z,norelro", "-o", "go",
             "-xassembler", "-", input=source, cwd=folder)
        return Path(folder, "go").read_bytes()


def jitdump() -> bytes:
    """Two loads at one address, a move, and a record of another type."""
    def record(kind: int, time: int, body: bytes) -> bytes:
        return struct.pack("IIQ", kind, 16 + len(body), time) + body

    def load(time: int, name: bytes) -> bytes:
        return record(0, time, struct.pack("II4Q", 7, 7, 4096, 4096, 8, 0) + name + bytes(9))

    return (struct.pack("6I2Q", 0x4a695444, 1, 40, 62, 0, 7, 0, 0) + load(100, b"JS:~work")
            + record(2, 150, bytes(16)) + load(200, b"JS:*work")
            + record(1, 300, struct.pack("II5Q", 7, 7, 0, 4096, 8192, 8, 0)))
