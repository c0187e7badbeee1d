"""Lines added to a saved profile, held against addr2line on programs built here."""
import os
import re
import shutil
import struct
from dataclasses import replace

import pytest

from support.http_server import Answer, serving
from support.pprof import Line
from support.program import run
from support.source_lines import (CORE, MODULE, RELEASE, USER, Code, Instruction, addr2line,
                                  build_id, every_byte, functions, report, saved_profile)
from support.user_programs import SOURCES, call

SOURCE = SOURCES / "inlined.c"
BASE = 0x7f12_3400_0000
# Two files with a static function of one name, and code in a second section.
TWINS = """\
static inline __attribute__((always_inline)) int help_N(volatile int *x) { return *x * N; }
static __attribute__((noinline)) int twin(volatile int *x) { return help_N(x) + 1; }
__attribute__((section(".init.text"))) int init_N(volatile int *x) { return twin(x) + help_N(x); }
"""


def compile_to(output, *flags, compiler="gcc", sources=(SOURCE,)):
    output.parent.mkdir(parents=True, exist_ok=True)
    call(compiler, "-O2", "-g", "-Wl,--build-id", *flags, "-o", output, *sources)
    return output


def mapped(path):
    """As the loader would map it."""
    offset, address = (int(number, 16) for number in re.search(
        r"LOAD +(\w+) (\w+) .* R E", call("readelf", "-lW", path)).groups())
    return Code(USER, str(path), build_id(path), BASE, BASE + address, offset)


def own_code(path):
    return [one for one in every_byte(path) if one.function in ("main", "spin")]


def without_lines(instructions):
    return [[Line(one.function, "", 0)] for one in instructions]


def twins(folder):
    for number in "35":
        (folder / f"{number}.c").write_text(TWINS.replace("N", number))
    return folder / "3.c", folder / "5.c"


@pytest.fixture(name="program")
def built_program(tmp_path):
    return compile_to(tmp_path / "program")


@pytest.fixture(name="vmlinux")
def made_up_kernel(tmp_path):
    return compile_to(tmp_path / "boot" / "vmlinux", "-no-pie", "-Wl,--defsym=_stext=main",
                      sources=(SOURCE, *twins(tmp_path)))


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""), ("gcc", "-gdwarf-4 -no-pie"), ("gcc", "-gz"), ("gcc", "-gz=zlib-gnu"),
    ("gcc", "-flto"), ("gcc", "-Wl,--section-start=.text=0x70000"), ("clang", "")])
def test_a_program_agrees_with_addr2line(tmp_path, compiler, flags):
    path = compile_to(tmp_path / "a program", *flags.split(), compiler=compiler)
    instructions = own_code(path)
    code = mapped(path)
    if "section-start" in flags:
        code = replace(code, start=BASE + 0x70000, file_offset=int(re.search(
            r"\.text +PROGBITS +\w+ (\w+)", call("readelf", "-SW", path))[1], 16))
    expected = addr2line(path, instructions, program="llvm-addr2line")
    assert ["innermost", "repeat", "spin"] in [[line.function for line in one] for one in expected]
    for is_return in (False, True):
        assert report(saved_profile(code, instructions, is_return=is_return), "--lines") \
            == (expected, "")


def test_inlined_methods_are_demangled(tmp_path):
    (tmp_path / "a.cc").write_text("""namespace space {
        template <typename T> struct Box { static T get(volatile T *x) { return *x * 3; } };
        int work(volatile int *x) { return Box<int>::get(x) + 1; } }""")
    path = compile_to(tmp_path / "a.so", "-shared", compiler="g++", sources=[tmp_path / "a.cc"])
    (start,) = (start for name, start, _ in functions(path) if "work" in name)
    (lines,), _ = report(saved_profile(mapped(path), [Instruction("[a.so]", 0, start)]), "--lines")
    assert [(line.function, line.line) for line in lines] == [("space::Box<int>::get", 2),
                                                              ("space::work", 3)]


def test_show_lines_asks_for_them(program):
    folded = run("report", "--show-lines", "-a", text=False,
                 input=saved_profile(mapped(program), own_code(program))).stdout.decode()
    assert "spin (inlined.c:23);repeat (inlined.c:18)_[i];innermost (inlined.c:12)_[i] " in folded


def test_a_stripped_program_is_read_from_its_debug_file(program):
    instructions = own_code(program)
    expected = addr2line(program, instructions)
    call("objcopy", "--only-keep-debug", program, f"{program}.debug")
    call("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program)
    assert report(saved_profile(mapped(program), instructions), "--lines") == (expected, "")


def claim_huge_section(path):
    call("objcopy", "--compress-debug-sections", path)
    start = re.search(r"\.debug_info +PROGBITS +\w+ (\w+)", call("readelf", "-SW", path))[1]
    with open(path, "r+b") as file:
        file.seek(int(start, 16) + 8)
        file.write(struct.pack("=Q", 2 << 30))


def link_to_a_fifo(path):
    os.mkfifo(path.parent / "fifo")
    (path.parent / "link").write_bytes(f"{path.parent}/fifo\0".encode() + bytes(range(20)))
    call("objcopy", f"--add-section=.gnu_debugaltlink={path.parent}/link", path)


@pytest.mark.parametrize("spoil", [
    lambda path: path.unlink(),
    lambda path: (path.unlink(), os.mkfifo(path)), lambda path: os.truncate(path, 2000),
    lambda path: call("strip", "-g", path), claim_huge_section, link_to_a_fifo],
    ids="deleted fifo truncated stripped huge altlink".split())
def test_a_file_that_will_not_do_gives_a_warning_and_no_lines(program, spoil):
    instructions, code = own_code(program), mapped(program)
    spoil(program)
    lines, said = report(saved_profile(code, instructions), "--lines")
    assert lines == without_lines(instructions)
    assert "found no usable DWARF for program, whose frames have no lines" in said


def test_a_rebuilt_file_is_called_another_build(program):
    instructions, code = own_code(program), mapped(program)
    compile_to(program, "-O1")
    lines, said = report(saved_profile(code, instructions), "--show-lines")
    assert lines == without_lines(instructions)
    assert "another build ID than was recorded for program" in said and "with -g" not in said


def test_a_file_without_a_build_id_is_not_trusted_later(program):
    instructions = own_code(program)
    profile = saved_profile(replace(mapped(program), build_id=""), instructions)
    assert report(profile, "--lines")[0] == without_lines(instructions)


def test_split_dwarf_opens_no_file_that_it_names(tmp_path):
    path = compile_to(tmp_path / "program", "-gsplit-dwarf")
    (dwo,) = tmp_path.glob("*.dwo")
    dwo.unlink()
    os.mkfifo(dwo)
    instructions = own_code(path)
    assert report(saved_profile(mapped(path), instructions), "--lines")[0] \
        == without_lines(instructions)


def test_folded_stacks_have_no_addresses():
    assert "has no addresses" in run("report", "--lines", input="a;b 1\n").stderr


def kernel_profile(vmlinux, instructions, slide, anchor_slide):
    (stext,) = (start for name, start, _ in functions(vmlinux) if name == "main")
    return saved_profile(Code(CORE, "kernel", build_id(vmlinux), slide), instructions,
                         stext + anchor_slide)


def test_a_vmlinux_is_slid_by_the_anchor(vmlinux):
    instructions = [one for one in every_byte(vmlinux) if one.function in ("spin", "twin")]
    expected = addr2line(vmlinux, instructions)
    assert {"help_3", "help_5"} <= {lines[0].function for lines in expected}
    assert report(kernel_profile(vmlinux, instructions, BASE, BASE), "--vmlinux", vmlinux) \
        == (expected, "")

    # With the anchor of another boot, only a function whose name is its own can be placed.
    assert report(kernel_profile(vmlinux, instructions, BASE, 0), "--vmlinux", vmlinux)[0] == [
        lines if one.function == "spin" else [Line("twin", "", 0)]
        for one, lines in zip(instructions, expected)]


def test_a_vmlinux_that_will_not_do_is_refused(vmlinux, program, tmp_path):
    profile = kernel_profile(vmlinux, own_code(vmlinux), 0, 0)
    call("strip", "-g", vmlinux)
    for path, message in ((program, f"another build (its build ID is {build_id(program)}"),
                          (vmlinux, "has no DWARF"), (SOURCE, "vmlinux"),
                          (tmp_path / "none", "No such file")):
        _, said = report(profile, "--vmlinux", path, status=1)
        assert message in said and str(path) in said and said.count("\n") == 1
    assert f"found no vmlinux with DWARF for Linux {RELEASE}" in report(profile, "--lines")[1]


@pytest.mark.parametrize("compressor, folder", [
    (None, "boot/kernel"), ("xz", f"lib/modules/{RELEASE}/kernel"), ("zstd", "boot/kernel/fs"),
    ("gzip", f"lib/modules/{RELEASE}")])
def test_a_module_is_relocated(vmlinux, tmp_path, compressor, folder):
    sources = twins(tmp_path)
    compile_to(tmp_path / folder / "another-build" / "my-fs.ko", "-r", "-O1", sources=sources)
    module = compile_to(tmp_path / folder / "my-fs.ko", "-r", sources=sources)
    text, init = every_byte(module), every_byte(module, ".init.text")
    expected = addr2line(module, text, "-j.text") + addr2line(module, init, "-j.init.text")
    assert {lines[0].function for lines in expected} >= {"help_3", "help_5", "twin"}
    profile = saved_profile(Code(MODULE, "my_fs", build_id(module), BASE, BASE),
                            text + [replace(one, address=one.address + 0x9040) for one in init])
    if compressor:
        call(compressor, "-q", module)
        module.unlink(missing_ok=True)
    assert report(profile, "--vmlinux", vmlinux) == (expected, "")


def test_debuginfod_is_used_only_when_asked_and_is_not_believed(program, tmp_path):
    instructions, code = own_code(program), mapped(program)
    expected = addr2line(program, instructions)
    call("objcopy", "--only-keep-debug", program, tmp_path / "served")
    served = (tmp_path / "served").read_bytes()
    program.unlink()
    with serving(lambda _: Answer(body=served)) as server:
        def ask(wanted, option):
            return report(saved_profile(replace(code, build_id=wanted), instructions), option,
                          DEBUGINFOD_URLS=server.url, DEBUGINFOD_CACHE_PATH=f"{tmp_path}/cache")[0]

        assert ask(code.build_id, "--lines") == without_lines(instructions)
        assert ask("../x", "--debuginfod") == without_lines(instructions)
        assert not server.requests
        assert ask(code.build_id, "--debuginfod") == expected
        assert [one.path for one in server.requests] == [f"/buildid/{code.build_id}/debuginfo"]
        assert ask("ab" * 20, "--debuginfod") == without_lines(instructions)
    assert "set DEBUGINFOD_URLS" in report(b"a 1\n", "--debuginfod", status=2)[1]


def test_debuginfod_supplies_what_dwz_moved_out(program, tmp_path):
    instructions = own_code(program)
    expected = addr2line(program, instructions)
    call("dwz", "-m", tmp_path / "common", program, shutil.copy(program, tmp_path / "copy"))
    with serving(lambda _: Answer(body=(tmp_path / "common").read_bytes())) as server:
        assert report(saved_profile(mapped(program), instructions), "--debuginfod",
                      DEBUGINFOD_URLS=server.url,
                      DEBUGINFOD_CACHE_PATH=f"{tmp_path}/cache") == (expected, "")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""), ("gcc", "-gdwarf-3 -gz=zlib-gnu"), ("gcc", "-gdwarf-4 -gz"),
    ("gcc", "-fuse-ld=gold"), ("clang", ""), ("clang", "-gdwarf64")])
def test_discarded_code_gives_no_lines_to_the_code_that_it_lies_over(tmp_path, compiler, flags):
    """The unused function is left at address 0, and is larger than the program."""
    if flags == "-gdwarf64" and call("pkgconf", "--modversion", "libdw").strip() == "0.192":
        pytest.skip("libdw 0.192 takes any 64-bit line table for invalid")
    source = tmp_path / "unused.c"
    source.write_text("volatile int sum;\n"
                      "int main(void) { for (int i = 0; i < 99; i++) sum += sum * i; return 0; }\n"
                      "void unused(void) {\n" + "sum *= 77;\n" * 1500 + "}\n")
    path = compile_to(tmp_path / "program", "-ffunction-sections", "-Wl,--gc-sections", "-fPIE",
                      "-pie", *flags.split(), compiler=compiler, sources=(source,))
    instructions = own_code(path)
    assert instructions and "unused" not in [name for name, _, _ in functions(path)]
    lines, _ = report(saved_profile(mapped(path), instructions), "--lines")
    assert set(map(tuple, lines)) - {(Line("main", "", 0),)} == {(Line("main", str(source), 2),)}
