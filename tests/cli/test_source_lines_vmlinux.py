"""Lines from Debian's own debug package, held against addr2line."""
import bisect
import itertools
import random
from dataclasses import replace

import pytest

from support.kernels import KERNELS, MODULES
from support.source_lines import (CORE, MODULE, Code, Instruction, addr2line, build_id, functions,
                                  report, saved_profile)

pytestmark = pytest.mark.vmlinux
KERNEL = KERNELS["x86_64-6.12"]
LINKED_STEXT, SLIDE, MODULE_BASE = 0xffff_ffff_8100_0000, 0x1e00_0000, 0xffff_ffff_c040_0000


def choose(path, count):
    """Every byte of code is as likely as any other."""
    candidates = functions(path)
    ends = list(itertools.accumulate(size for _, _, size in candidates))
    chosen = []
    for byte in random.Random(1).sample(range(ends[-1]), count):
        at = bisect.bisect(ends, byte)
        name, start, size = candidates[at]
        offset = byte - (ends[at] - size)
        chosen.append(Instruction(name, offset, start + offset))
    return chosen


def assert_agrees_with_binutils(ours, theirs):
    """
    Until a DWARF 5 line program first names a file, binutils 2.40 gives the unit's .c file where
    the standard has file 1, which may be a header. All else must be the same.
    """
    for lines, expected in zip(ours, theirs, strict=True):
        if lines[0].file.endswith(".h") and expected[0].file.endswith(".c"):
            expected = [replace(expected[0], file=lines[0].file), *expected[1:]]
        assert lines == expected


def test_1000_addresses_of_vmlinux_agree_with_addr2line():
    vmlinux = KERNEL.vmlinux()
    instructions = choose(vmlinux, 1000)
    profile = saved_profile(Code(CORE, "kernel", build_id(vmlinux), SLIDE), instructions,
                            LINKED_STEXT + SLIDE)
    ours, said = report(profile, "--vmlinux", vmlinux)
    assert sum(len(lines) > 1 for lines in ours) > 300 and not said
    assert ours == addr2line(vmlinux, instructions, program="llvm-addr2line")
    assert_agrees_with_binutils(ours, addr2line(vmlinux, instructions))


@pytest.mark.parametrize("name", MODULES)
def test_a_module_agrees_with_addr2line(name):
    (module,) = KERNEL.debug_root().rglob(f"{name}.ko")
    instructions = choose(module, 250)
    profile = saved_profile(Code(MODULE, name, build_id(module), MODULE_BASE, MODULE_BASE),
                            instructions, release=KERNEL.release())
    assert report(profile, "--vmlinux", KERNEL.vmlinux()) \
        == (addr2line(module, instructions, "-j.text"), "")
