"""The lines that `decode` and `resolve` add, held against addr2line on a kernel built here."""
import pytest

from support.kernel_files import lay_out
from support.logs import additions, additions_in_every_form, source_lines
from support.program import run
from support.source_lines import (MODULE, Code, addr2line, build_id, every_byte, functions, report,
                                  saved_profile)
from support.user_programs import call

SOURCE = """\
static inline __attribute__((always_inline)) int inner(volatile int *x) { return *x * 3; }
static inline __attribute__((always_inline)) int middle(volatile int *x)
{
    return inner(x) + x[1];
}
__attribute__((noinline)) int work(volatile int *x)
{
    return middle(x) + GROWTH;
}
int outer(volatile int *x) { return work(x) + work(x + 1); }
int _start(volatile int *x) { return outer(x) + 1; }
"""
LOADED_AT = 0xffffffffc0000000


def build(path, *flags, growth="1"):
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".c").write_text(SOURCE)
    call("gcc", "-O2", "-g", "-nostdlib", "-Wl,--build-id", f"-DGROWTH={growth}", *flags,
         "-o", path, path.with_suffix(".c"))
    return path


@pytest.fixture(name="vmlinux")
def made_up_kernel(tmp_path):
    return build(tmp_path / "boot" / "vmlinux", "-static", "-Wl,--defsym=_stext=work",
                 "-Wl,--defsym=_etext=_start")


@pytest.fixture(name="module")
def out_of_tree_module(tmp_path):
    return build(tmp_path / "elsewhere" / "my-fs.ko", "-r")


def frames(path, template, module="", is_return=False):
    """A log with a frame for each byte of two functions, and what addr2line says of those."""
    starts = {name: start for name, start, _ in functions(path)}
    sizes = {"work": starts["outer"] - starts["work"], "outer": starts["_start"] - starts["outer"]}
    chosen = [one for one in every_byte(path) if one.function in sizes]
    log = "".join(template.format(f"{one.function}+{one.offset + is_return:#x}/"
                                  f"{sizes[one.function]:#x}{module}") + "\n" for one in chosen)
    return log, addr2line(path, chosen, *(["-j.text"] if module else []))


def lines_of(added, expected):
    return [source_lines(text[1:-1], lines[-1].function)
            for text, lines in zip(added, expected, strict=True)]


@pytest.mark.parametrize("template, is_return", [
    (" {}", True), ("[<0>] {}", True), (" ? {}", True), ("lr : {}", True), ("RIP: 0010:{}", False),
    ("WARNING: CPU: 0 PID: 1 at a.c:1 {}", False), ("WARNING: a.c:1 at {}, CPU#0: a/1", False),
    (" {} (P)", False)])
def test_a_frame_gets_the_lines_of_its_call_or_instruction(vmlinux, template, is_return):
    log, expected = frames(vmlinux, template, is_return=is_return)
    assert ["inner", "middle", "work"] in [[one.function for one in lines] for lines in expected]
    added = additions_in_every_form(log, "--lines", "--vmlinux", vmlinux)
    assert lines_of(added, expected) == expected


def test_a_module_can_be_named(vmlinux, module):
    log, expected = frames(module, " {}", " [my_fs]", is_return=True)
    assert not any(additions(log, "--lines", "--vmlinux", vmlinux, warning="DWARF for my_fs"))
    assert lines_of(additions(log, "--vmlinux", vmlinux, "--ko", module), expected) == expected

    renamed = module.rename(module.with_name("renamed.ko"))
    log = log.replace("[my_fs]", f"[my_fs {build_id(renamed)}]")
    assert lines_of(additions(log, "--vmlinux", vmlinux, "--ko", renamed), expected) == expected


def test_a_module_of_another_build_gives_no_lines(vmlinux, module):
    log, _ = frames(module, " {}", " [my_fs]")
    other = build(module, "-r", growth="x[2]*x[3]/x[4]*x[5]/x[6]")
    done = run("decode", "--vmlinux", vmlinux, "--ko", other, input=log, status=1)
    assert "another build of my_fs" in done.stderr and not done.stdout
    assert "another build" in run("decode", "--vmlinux", vmlinux, "--ko", other, status=1,
                                  input="work+0x1/0x10 [my_fs abcd]\n").stderr

    (vmlinux.parent / "kernel").mkdir()
    other.rename(vmlinux.parent / "kernel" / "my-fs.ko")
    assert not any(additions(log, "--lines", "--vmlinux", vmlinux,
                             warning="another build of my_fs"))


def test_a_file_that_is_no_module_with_dwarf_is_refused(vmlinux, module):
    call("strip", "-g", module)
    for command in ("decode", "resolve", "report"):
        assert "not a module with DWARF" in run(command, "--vmlinux", vmlinux, "--ko", module,
                                                input="", status=1).stderr


def resolved_lines(addresses, expected, *options):
    rows = run("resolve", *options, *(f"{address:x}" for address in addresses)).stdout.splitlines()
    return [source_lines(row.split("\t", 3)[3], lines[-1].function, "\t")
            for row, lines in zip(rows, expected, strict=True)]


def test_resolve_adds_lines_to_a_slid_kernel(vmlinux):
    chosen = [one for one in every_byte(vmlinux) if one.function != "_start"]
    expected, slide = addr2line(vmlinux, chosen), 0xffffffff80000000
    options = ("--lines", "--vmlinux", vmlinux, "--anchor",
               f"_stext={min(one.address for one in chosen) + slide:x}")
    assert resolved_lines([one.address + slide for one in chosen], expected, *options) == expected
    assert resolved_lines([one.address + slide + 1 for one in chosen], expected, "--return",
                          *options) == expected
    assert run("resolve", *options, "1").stdout == "1\t[unknown]\t-\t-\n"


def test_resolve_adds_lines_to_a_named_module(module, tmp_path):
    root = lay_out(tmp_path / "root", {
        "proc/modules": f"my_fs 4096 0 - Live {LOADED_AT:#x}\n",
        "proc/kallsyms": "ffffffff81000000 T _stext\nffffffff81001000 T _etext\n" + "".join(
            f"{LOADED_AT + start:x} t {name}\t[my_fs]\n" for name, start, _ in functions(module))})
    chosen = every_byte(module)
    expected = addr2line(module, chosen, "-j.text")
    assert resolved_lines([LOADED_AT + one.address for one in chosen], expected, "--sysroot", root,
                          "--ko", module) == expected


def test_a_profile_takes_a_named_module(module):
    chosen = every_byte(module)
    profile = saved_profile(Code(MODULE, "my_fs", build_id(module), LOADED_AT, LOADED_AT), chosen)
    assert report(profile, "--ko", module) == (addr2line(module, chosen, "-j.text"), "")
    assert "another build" in report(profile, "--ko", build(module, "-r", growth="2"), status=1)[1]
