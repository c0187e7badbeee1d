"""What linkers, assemblers and compilers leave without a plain symbol or without .eh_frame."""
import platform

import pytest

from support.program import profile
from support.user_programs import CHAIN, assert_mostly, build, call, weight

DWARF = ("-U", "-F", 1999, "--user-unwinder", "dwarf", "--")
WITH_IBT = ["-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt"]


def leaves(result):
    counts = {}
    for stack, count in result.stacks.items():
        counts[stack[-1]] = counts.get(stack[-1], 0) + count
    return counts


@pytest.mark.parametrize("flags", [
    "-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", "-static", "-Wl,-z,now",
    *(WITH_IBT if platform.machine() == "x86_64" else [])])
def test_stubs_are_named_and_unwound(tmp_path, flags):
    program = build(tmp_path / "stubs", "-fno-builtin", "-fomit-frame-pointer", *flags.split(),
                    source="user/stubs.c")
    result = profile(*DWARF, program)
    stubs = {leaf: count for leaf, count in leaves(result).items()
             if leaf in ("labs@plt", "strlen@plt", "own_indirect_function@plt")}
    assert not result.under("pick@plt"), result.stacks
    assert stubs and not result.under("caller", "[stubs]"), result.stacks
    assert all(weight(result, "main", "caller", stub) == count for stub, count in stubs.items())
    assert_mostly(result, "main", "caller", share=0.95)


@pytest.mark.parametrize("strip, named", [
    ("--strip-debug", {"with_rules", "bare", "untyped"}),
    ("--discard-all", {"with_rules"}), ("--strip-all", {"with_rules"})])
def test_a_function_without_a_size_is_named_as_far_as_its_end_is_known(tmp_path, strip, named):
    program = build(tmp_path / "asm", "-rdynamic", source="user/sizeless.c")
    call("strip", strip, program)
    result = profile("-U", "-F", 1999, "--", program)
    shares = {leaf: count / result.total for leaf, count in leaves(result).items()}
    assert {leaf for leaf, share in shares.items() if share > 0.1} == {*named, "[asm]"}, shares
    assert all(shares[name] < 0.42 for name in named), shares


@pytest.mark.parametrize("flags, is_split", [
    ("-g", False), ("-g -gz", True),
    ("-g -fuse-ld=lld -ffunction-sections -Wl,--gc-sections", True)])
def test_debug_frame(tmp_path, flags, is_split):
    program = build(tmp_path / "chain", "-fomit-frame-pointer", "-fno-asynchronous-unwind-tables",
                    "-fno-unwind-tables", *flags.split())
    if is_split:
        call("objcopy", "--only-keep-debug", program, tmp_path / "chain.debug")
        call("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/chain.debug", program)
    assert_mostly(profile(*DWARF, program, "spin", 100), *CHAIN)
