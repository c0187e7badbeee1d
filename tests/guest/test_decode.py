"""`decode` on what real kernels print."""
import re
import struct

import pytest

from support.logs import additions_in_every_form, source_lines
from support.source_lines import Instruction, addr2line, functions
from support.user_programs import call

FRAME = re.compile(r"([\w.]+)\+0x(\w+)/0x\w+(?: \[(\w+)\])?")
# An undefined instruction, and how far into a function it goes to clear the tracer's call.
TRAPS = {"x86_64": (b"\x0f\x0b", 9), "aarch64": (struct.pack("<I", 0), 16)}
TRAPPED = "dummy_setup"


def test_a_kernel_agrees_with_its_own_log_and_not_with_another(guest):
    log = guest.run("cat /proc/[0-9]*/stack 2>/dev/null || true").stdout
    frames = FRAME.findall(log)
    assert len(set(frames)) > 10
    assert guest.run("kprobe-prof decode", stdin=log).stdout == log

    grown = re.sub(r"(?<=/0x)\w+", lambda size: f"{int(size[0], 16) + 16:x}", log)
    assert "another build" in guest.run("kprobe-prof decode", stdin=grown, status=1).stderr

    name, offset, _ = next(frame for frame in frames if frame[0] == "kthread")
    start = int(guest.run(f"grep -m1 ' {name}$' /proc/kallsyms").stdout.split()[0], 16)
    raw = f"[<{start + int(offset, 16):016x}>]"
    assert guest.run("kprobe-prof decode", stdin=raw).stdout == f"{raw} {name}+0x{offset}\n"


def with_a_trap(guest, path):
    """Debian's dummy.ko, unsigned, and with a fault in a function that loading it calls."""
    path.write_bytes(guest.kernel.module("dummy").removesuffix(b"~Module signature appended~\n"))
    text = int(re.search(r"\] \.text +PROGBITS +\w+ (\w+)", call("readelf", "-SW", path))[1], 16)
    start = int(re.search(rf"(\w+) t {TRAPPED}\n", call("llvm-nm", path))[1], 16)
    trap, offset = TRAPS[guest.kernel.machine.cpu]
    content = bytearray(path.read_bytes())
    content[text + start + offset:text + start + offset + len(trap)] = trap
    return bytes(content)


@pytest.mark.vmlinux
@pytest.mark.guests("x86_64-6.12", "arm64-6.12", exactly=True)
def test_a_real_oops_gets_the_lines_that_addr2line_gives(guest, tmp_path):
    guest.put("/modules/faulty.ko", with_a_trap(guest, tmp_path / "faulty.ko"))
    guest.run("dmesg -c; insmod /modules/faulty.ko", status=None)
    log = guest.run("dmesg").stdout
    guest.emulator.stop()

    vmlinux, tool = guest.kernel.vmlinux(), f"{guest.kernel.machine.cpu}-linux-gnu-"
    files = {"": vmlinux, "dummy": next(guest.kernel.debug_root().rglob("dummy.ko"))}
    sections = {module: {name: (section, start) for section in (".init.text", ".text")
                         for name, start, _ in functions(path, section, f"{tool}objdump")}
                for module, path in files.items()}
    checked = []
    added = additions_in_every_form(log, "--lines", "--vmlinux", vmlinux)
    for line, addition in zip(log.splitlines(), added):
        frame = FRAME.search(line)
        if not frame or frame[1] not in sections[frame[3] or ""] or frame[1].startswith("__pfx_"):
            continue
        name, offset, module = frame[1], int(frame[2], 16), frame[3] or ""
        section, start = sections[module][name]
        offset -= name != TRAPPED
        (expected,) = addr2line(files[module], [Instruction(name, offset, start + offset)],
                                *([f"-j{section}"] if module else []),
                                program=f"{tool}addr2line" if module else "llvm-addr2line")
        assert source_lines(addition[1:-1], name) == expected, line
        checked.append(name)
    assert {TRAPPED, "alloc_netdev_mqs", "do_one_initcall"} <= set(checked), log
    print(log, *added, sep="\n")
