"""Where the names of user frames come from."""
import lzma
import os
import platform
import shutil

import pytest

from support.program import profile, workload
from support.user_programs import CHAIN, assert_mostly, build, call, weight

SPIN = ("spin", 150)


def profile_user(*command):
    return profile("-U", "-F", 999, "--", *command)


def split_debug_file(program, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    call("objcopy", "--only-keep-debug", program, debug_file)
    call("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program)


def assert_only_the_file_is_named(result, name):
    assert_mostly(result, f"[{name}]", f"[{name}]", f"[{name}]")
    assert not any(result.under(function) for function in (*CHAIN, "other")), result.stacks


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie"), ("-static",),
                                   ("-Wl,-z,noseparate-code,--build-id=none",)], ids=" ".join)
def test_each_kind_of_executable(tmp_path, flags):
    assert_mostly(profile_user(build(tmp_path / "chain", *flags), *SPIN), *CHAIN)


def test_user_frames_come_between_the_thread_and_the_kernel():
    command = ("-F", 999, "--", workload("call_chain"), "read", 150)
    both, user, kernel = profile("-a", *command), profile("-U", *command), profile("-K", *command)
    hottest = max(both.stacks, key=both.stacks.get)
    assert hottest[0] == "call_chain"
    assert hottest.index("main") < hottest.index("syscall") < hottest.index("vfs_read_[k]")
    assert user.under("main", "syscall") and not user.under("vfs_read")
    assert kernel.under("vfs_read") and not kernel.under("main")


def test_a_stripped_program_gets_no_neighbours_name(tmp_path):
    program = build(tmp_path / "chain", "-rdynamic")
    call("strip", program)
    result = profile_user(program, *SPIN)
    assert_mostly(result, "main", "[chain]", "[chain]")
    assert result.stats["frames"]["unknown"] >= 2 * weight(result, "main", "[chain]", "[chain]")


@pytest.mark.parametrize("place, build_id", [("chain.debug", "sha1"), (".debug/chain", "none")])
def test_a_debug_file_by_its_link(tmp_path, place, build_id):
    program = build(tmp_path / "chain", f"-Wl,--build-id={build_id}")
    split_debug_file(program, tmp_path / place)
    assert_mostly(profile_user(program, *SPIN), *CHAIN)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_debug_file_of_another_build_is_refused(tmp_path, build_id):
    program = build(tmp_path / "chain", f"-Wl,--build-id={build_id}")
    split_debug_file(program, tmp_path / "chain.debug")
    build(tmp_path / "chain.debug", f"-Wl,--build-id={build_id}", "-Dinner=other", "-O1")
    assert_only_the_file_is_named(profile_user(program, *SPIN), "chain")


def test_a_debug_file_by_build_id_inside_the_process_root(tmp_path):
    program = build(tmp_path / "chain", "-static", "-Wl,--build-id=0xabcdef0123456789")
    split_debug_file(program, tmp_path / "usr/lib/debug/.build-id/ab/cdef0123456789.debug")
    assert_mostly(profile_user("chroot", tmp_path, "/chain", *SPIN), *CHAIN)


def test_a_link_does_not_lead_out_of_the_process_root(tmp_path):
    root, outside = tmp_path / "root", tmp_path / "chain.debug"
    split_debug_file(build(root / "chain", "-static"), outside)
    (root / "chain.debug").symlink_to(outside)
    (root / ".debug").symlink_to("..")
    assert_only_the_file_is_named(profile_user("chroot", root, "/chain", *SPIN), "chain")


def test_a_fifo_in_place_of_the_debug_file_is_passed_over(tmp_path):
    program = build(tmp_path / "chain")
    split_debug_file(program, tmp_path / ".debug/chain.debug")
    os.mkfifo(tmp_path / "chain.debug")
    assert_mostly(profile_user(program, *SPIN), *CHAIN)


def test_mini_debug_info(tmp_path):
    program, symbols = build(tmp_path / "chain"), tmp_path / "symbols"
    call("objcopy", "--only-keep-debug", program, symbols)
    symbols.write_bytes(lzma.compress(symbols.read_bytes()))
    call("objcopy", "--strip-all", "--add-section", f".gnu_debugdata={symbols}", program)
    assert_mostly(profile_user(program, *SPIN), *CHAIN)


def test_a_cpp_name(tmp_path):
    result = profile_user(build(tmp_path / "shapes", source="user/shapes.cc"))
    assert_mostly(result, "main", "geometry::Circle<long>::roll")


def test_a_path_with_spaces(tmp_path):
    program = tmp_path / "my programs" / "call chain (deleted)"
    program.parent.mkdir()
    shutil.copy(workload("call_chain"), program)
    assert_mostly(profile_user(program, *SPIN), *CHAIN)


def test_the_vdso_is_named_and_unwound():
    result = profile("-U", "-F", 999, "--user-unwinder", "dwarf", "--",
                     workload("call_chain_bare"), "clock", 200)
    in_vdso = sum(count for stack, count in result.stacks.items()
                  if "inner" in stack and (stack[-1] == "[vdso]" or "vdso_" in stack[-1]
                                           or stack[-2:] == ("clock_gettime",) * 2))
    assert in_vdso >= 0.5 * result.total, result.stacks


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload is x86-64 assembly")
def test_function_pointers_are_not_taken_for_callers(tmp_path):
    result = profile_user(build(tmp_path / "false_frames", source="user/false_frames.c"))
    assert_mostly(result, "false_frames", "spin")
    assert not result.under("never_called"), result.stacks
