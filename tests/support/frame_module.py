"""Assembles x86-64 modules that differ only in their name and in the size of one stack frame.

Writing to /sys/module/NAME/parameters/run calls kfree() CALLS times from the function NAME_frame.
All that depends on the kernel's version is borrowed from its own brd.ko, so no headers are needed.
"""
import struct
import tempfile
from collections import Counter
from pathlib import Path

from support.kernels import Kernel
from support.tools import output_of

CALLS = 200
BORROWED = (".modinfo", ".gnu.linkonce.this_module", "__versions", "__version_ext_crcs",
            "__version_ext_names")
ORC_ENTRY = struct.Struct("<hhH")  # SP's offset, BP's offset, and the registers and type

SOURCE = """
    .text
    .type {name}_frame, @function
{name}_frame:
    endbr64
    push %rbx
.Lpushed:
    sub ${size}, %rsp
.Lgrown:
    mov ${calls}, %ebx
.Lagain:
    xor %edi, %edi
    call kfree
    dec %ebx
    jnz .Lagain
    add ${size}, %rsp
.Lshrunk:
    pop %rbx
.Lpopped:
    xor %eax, %eax
    ret
    .size {name}_frame, . - {name}_frame

    .section .orc_unwind_ip, "a"
    .long {name}_frame - ., .Lpushed - ., .Lgrown - ., .Lshrunk - ., .Lpopped - .

    .section .rodata
    .balign 8
.Loperations:
    .quad 0, {name}_frame, 0, 0
.Lparameter:
    .asciz "run"

    .section __param, "a"
    .balign 8
    .quad .Lparameter, 0, .Loperations, 0200, 0
"""


def sections_of(module: Path, *names: str) -> dict[str, bytes]:
    found = {}
    for name in names:
        dump = module.with_name("section")
        dump.unlink(missing_ok=True)
        output_of("objcopy", "-O", "binary", "--only-section", name, module, dump)
        if content := dump.read_bytes():
            found[name] = content
    return found


def orc_entries(donor: bytes, size: int) -> bytes:
    """Ours have the registers and type of the donor's entries for the start of a function."""
    (form, _), = Counter(form for offset, _, form in ORC_ENTRY.iter_unpack(donor)
                         if offset == 8).most_common(1)
    return b"".join(ORC_ENTRY.pack(offset, 0, form) for offset in (8, 16, 16 + size, 16, 8))


def build(kernel: Kernel, name: str, size: int) -> bytes:
    """The name has three letters, as "brd" does. The size is from 128, for one length of code."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "brd.ko").write_bytes(kernel.module("brd") or b"")
        sections = sections_of(folder / "brd.ko", *BORROWED, ".orc_unwind")
        sections[".orc_unwind"] = orc_entries(sections[".orc_unwind"], size)
        source = SOURCE.format(name=name, size=size, calls=CALLS)
        for section, content in sections.items():
            flags = "aw" if section.endswith("this_module") else "a"
            renamed = content.replace(b"brd\0", name.encode() + b"\0")
            source += f'.section {section}, "{flags}"\n.balign 64\n'
            source += "".join(f".byte {byte}\n" for byte in renamed)
        output_of("as", "-o", folder / "module.ko", input=source)
        return (folder / "module.ko").read_bytes()
