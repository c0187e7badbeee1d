"""resolve, segments and snapshot with untidy, damaged and partial input."""
import os
import subprocess

import pytest

from support.kernel_files import (FUNCTION, LABEL, UNKNOWN, Layout, check, lay_out, parse_answers,
                                  segments)
from support.program import PROGRAM, run

KALLSYMS = """\
ffffffff9a000000 T _stext
ffffffff9a000100 T alpha
ffffffff9a000200 T beta
ffffffff9a000300 T gamma
ffffffff9a001000 T _etext
ffffffffc0400100 t wren_close\t[wren]
ffffffffc0400000 t wren_open\t[wren]
ffffffffc0400080 t wren_poll\t[wren]
"""
MODULES = "wren 4096 0 - Live 0xffffffffc0400000\n"
BPF = "ffffffffc0100040 16 bpf_prog_00112233445566aa_count\n"
ALPHA, BETA, GAMMA = 0xffffffff9a000110, 0xffffffff9a000210, 0xffffffff9a000310
WREN, PROGRAM_END = 0xffffffffc0400090, 0xffffffffc0100050
ANSWERS = {ALPHA: "alpha+0x10 kernel", WREN: "wren_poll+0x10 wren", PROGRAM_END: UNKNOWN,
           PROGRAM_END - 1: "bpf_prog_00112233445566aa_count+0xf bpf"}
FILES = {"proc/kallsyms": KALLSYMS, "proc/modules": MODULES, "bpf-functions": BPF}
SYMBOLS = [("_stext", 0x1000, 0, LABEL), ("alpha", 0x1100, 0x20, FUNCTION),
           ("_etext", 0x2000, 0, LABEL)]
VMLINUX = Layout().vmlinux(SYMBOLS)
KCORE = Layout().kcore((0x1000, 0x8000), (0x2000, 0x1000))

UNTIDY = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "long with CR": lambda text: text.replace("\n", "\r" * 40_000),
    "BOM": lambda text: "\ufeff" + text,
    "spaces for tabs": lambda text: text.replace("\t", "    "),
    "indented": lambda text: "  " + text.replace("\n", "\n  "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "upper-case hex": lambda text: text.replace("ffffffff9a", "FFFFFFFF9A"),
    "0x": lambda text: text.replace("ffffffff9a", "0xffffffff9a"),
    "prompts": lambda text: f"root@db:~# cat the file\n{text}root@db:~# ",
    "no final newline": str.rstrip,
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ask(tmp_path, files, *arguments, status=0):
    lay_out(tmp_path, files)
    return run("resolve", *(f"{a:x}" if isinstance(a, int) else a for a in arguments),
               status=status, input="")


@pytest.mark.parametrize("change", UNTIDY.values(), ids=UNTIDY)
def test_untidy_copies_resolve_like_clean_ones(tmp_path, change):
    files = {name: change(text) for name, text in FILES.items()}
    done = ask(tmp_path, files, "--sysroot", ".", *ANSWERS)
    assert (parse_answers(done.stdout), done.stderr) == (list(ANSWERS.values()), "")


def test_addresses_are_read_in_any_spelling_and_echoed(tmp_path):
    lay_out(tmp_path, FILES)
    spellings = ["ffffffff9a000110", "0xffffffff9a000110", "0XFFFFFFFF9A000110"]
    expected = "".join(f"{spelling}\talpha+0x10\tkernel\n" for spelling in spellings)
    assert run("resolve", "--sysroot", ".", *spellings).stdout == expected
    assert run("resolve", "--sysroot", ".",
               input="\ufeffStack:\r\n\r\n {} {}\r\n{}".format(*spellings)).stdout == expected
    assert run("resolve", "--sysroot", ".", input="\r".join(spellings)).stdout == expected


@pytest.mark.parametrize("bad", ["alpha", "0x", "1ffffffffffffffff", "12g"])
def test_a_bad_address_is_named(tmp_path, bad):
    assert f"'{bad}' is not an address" in ask(tmp_path, FILES, "--sysroot", ".", bad,
                                               status=2).stderr
    for text, line in ((f"{bad}\n", 1), (f"10\n{bad}\n20\n", 2)):
        done = run("resolve", "--sysroot", ".", input=text, status=1)
        assert f"standard input:{line}: '{bad}' is not an address" in done.stderr


def test_each_answer_comes_before_the_next_question(tmp_path):
    with subprocess.Popen([PROGRAM, "resolve", "--sysroot", lay_out(tmp_path, FILES)], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        print(f"{ALPHA:x}", file=process.stdin, flush=True)
        assert parse_answers(process.stdout.readline()) == [ANSWERS[ALPHA]]


def test_names_stay_text(tmp_path):
    done = ask(tmp_path, {"k": KALLSYMS.replace("wren", "w\x1b[2J")}, "--kallsyms", "k", WREN)
    assert parse_answers(done.stdout) == ["w?[2J_poll+0x10 w?[2J"]


@pytest.mark.parametrize("cut_before, lost", [("amma\n", BETA), ("ffffffff9a000300", BETA),
                                              ("poll\t", WREN), ("0080 t", WREN)])
def test_a_truncated_kallsyms_is_reported_and_gives_no_wrong_name(tmp_path, cut_before, lost):
    done = ask(tmp_path, {"k": KALLSYMS[:KALLSYMS.index(cut_before)]}, "--kallsyms", "k", ALPHA,
               GAMMA if lost == BETA else lost)
    assert parse_answers(done.stdout) == [ANSWERS[ALPHA], UNKNOWN]
    assert "truncated" in done.stderr


def test_a_module_that_kallsyms_lacks_is_reported(tmp_path):
    files = {**FILES, "proc/kallsyms": KALLSYMS[:KALLSYMS.index("ffffffffc04")]}
    assert "no symbol of the module 'wren'" in ask(tmp_path, files, "--sysroot", ".").stderr


def test_the_last_module_of_a_kallsyms_cut_at_a_line_end_swallows_nothing(tmp_path):
    files = {"proc/kallsyms": KALLSYMS[:KALLSYMS.index("ffffffffc0400080")],
             "proc/modules": MODULES + "lark 4096 0 - Live 0xffffffffc0500000\n"}
    done = ask(tmp_path, files, "--sysroot", ".", ALPHA, WREN)
    assert parse_answers(done.stdout) == [ANSWERS[ALPHA], UNKNOWN]
    assert "may end in the middle of 'wren'" in done.stderr
    files["proc/kallsyms"] = KALLSYMS + "ffffffffc0100040 t bpf_prog_1\t[bpf]\n"
    assert parse_answers(ask(tmp_path, files, "--sysroot", ".", WREN).stdout) == [ANSWERS[WREN]]


def test_a_filtered_kallsyms_is_reported(tmp_path):
    many = KALLSYMS + "".join(f"{GAMMA + i:x} T global_{i}\n" for i in range(1000))
    for text, sign in ((KALLSYMS.partition("\n")[2], "no _stext"), (many, "no static function")):
        said = ask(tmp_path, {"k": text}, "--kallsyms", "k").stderr
        assert sign in said and "looks filtered" in said
    assert not ask(tmp_path, {"k": f"{many}{BETA:x} t local\n"}, "--kallsyms", "k").stderr


@pytest.mark.parametrize("whole, damaged, lost", [
    ("ffffffff9a000200", "ffffffff9a00", BETA), ("ffffffff9a000200", "9a000200", BETA),
    ("ffffffffc0400000", "ffffffffc04", WREN), ("ffffffffc0400080", "ffffffffc04", WREN),
    ("ffffffffc0400000 t", "[  3.1] eth0: up", WREN)])
def test_a_damaged_address_is_reported_and_gives_no_wrong_name(tmp_path, whole, damaged, lost):
    done = ask(tmp_path, {"k": KALLSYMS.replace(whole, damaged)}, "--kallsyms", "k", lost, GAMMA)
    assert parse_answers(done.stdout) == [UNKNOWN, "gamma+0x10 kernel"]
    assert "unknown" in done.stderr


@pytest.mark.parametrize("addresses", [
    "0000000000000f00 1000 0000000000002000", "f00 1000 2000", "00000f00 1000 00002000"])
def test_an_address_may_lack_its_leading_zeros(tmp_path, addresses):
    text = "{} T _stext\n{} T alpha\n{} T _etext\n".format(*addresses.split())
    done = ask(tmp_path, {"k": text}, "--kallsyms", "k", 0x1010)
    assert (parse_answers(done.stdout), done.stderr) == (["alpha+0x10 kernel"], "")


@pytest.mark.parametrize("modules, said", [
    (MODULES.replace("ffffffffc04", "00000000000"), "are hidden"),
    (MODULES.replace("c04", "c07"), "puts 'wren' at ffffffffc0700000"),
    (MODULES[:-4], "puts 'wren' at"), ("", "does not list the module 'wren'")])
def test_a_list_of_modules_that_does_not_fit_is_reported(tmp_path, modules, said):
    done = ask(tmp_path, {**FILES, "proc/modules": modules}, "--sysroot", ".", WREN)
    assert parse_answers(done.stdout) == [ANSWERS[WREN]] and said in done.stderr


def test_modules_alone_say_why_nothing_has_a_name(tmp_path):
    done = ask(tmp_path, FILES, "--modules", "proc/modules", WREN)
    assert parse_answers(done.stdout) == [UNKNOWN] and "add --kallsyms or --vmlinux" in done.stderr


def test_the_function_before_a_damaged_line_does_not_swallow_it(tmp_path):
    done = ask(tmp_path, {"k": KALLSYMS.replace("0200 T beta", "02[  3.1] eth0: up")},
               "--kallsyms", "k", BETA, GAMMA)
    assert parse_answers(done.stdout) == [UNKNOWN, "gamma+0x10 kernel"]
    assert "k:3: the line is not of the form" in done.stderr


@pytest.mark.parametrize("option, content, message", [
    ("--kallsyms", "0000000000000000 T _stext\n0000000000000000 T alpha\n", "hidden"),
    ("--kallsyms", "", "is empty"),
    ("--kallsyms", MODULES, "has no line of the form"),
    ("--kallsyms", "x" * 70_000, "longer than the limit"),
    ("--kallsyms", "2000 T _stext\n1000 T _etext\n", "is damaged"),
    ("--modules", "wren 4096 0 - Live 0x0000000000000000\n", "hidden"),
    ("--modules", KALLSYMS, "has no line of the form"),
    ("--kcore", KCORE[:-8], "is truncated"),
    ("--kcore", VMLINUX, "not a core file"),
    ("--vmlinux", VMLINUX[:len(VMLINUX) // 2], "is truncated"),
    ("--vmlinux", KALLSYMS, "not an ELF file"),
    ("--vmlinux", KCORE, "stripped of its symbols"),
    ("--vmlinux", Layout().vmlinux(SYMBOLS[1:2]), "not a kernel"),
], ids=lambda value: str(value)[:24])
def test_an_unusable_file_gets_one_line_that_says_why(tmp_path, option, content, message):
    (line,) = ask(tmp_path, {"the-file": content}, option, "the-file", status=1).stderr.splitlines()
    assert message in line and "the-file" in line


@pytest.mark.parametrize("option", ["--sysroot", "--kallsyms", "--modules", "--kcore", "--vmlinux"])
def test_a_missing_file_is_named(option):
    assert "cannot open absent" in run("segments", option, "absent", status=1).stderr


@pytest.mark.parametrize("files", [
    {"sys/kernel/notes": Layout().notes("cd" * 20)},
    {"proc/kallsyms": KALLSYMS.replace("9a001000", "9a001040")},
], ids=["by build ID", "by layout"])
def test_a_vmlinux_from_another_build_is_refused(tmp_path, files):
    done = ask(tmp_path, {**FILES, **files, "v": VMLINUX}, "--sysroot", ".", "--vmlinux", "v",
               status=1)
    assert "v is from another build" in done.stderr


@pytest.mark.parametrize("build_id, answer", [("ab" * 20, UNKNOWN),
                                              ("cd" * 20, "alpha+0x20 kernel")])
def test_a_vmlinux_in_a_usual_place_is_used_if_it_is_the_right_one(tmp_path, build_id, answer):
    lay_out(tmp_path, {**FILES, "proc/version": "Linux version 6.1.0-x (gcc)\n",
                       "sys/kernel/notes": Layout().notes(build_id),
                       "usr/lib/debug/boot/vmlinux-6.1.0-x": VMLINUX})
    check({ALPHA + 0x10: answer, WREN: ANSWERS[WREN]}, "--sysroot", ".")


def test_each_source_alone_gives_what_it_can(tmp_path):
    lay_out(tmp_path, {**FILES, "kcore": KCORE, "vmlinux": VMLINUX})
    check({WREN: ANSWERS[WREN], PROGRAM_END - 1: UNKNOWN}, "--kallsyms", "proc/kallsyms")
    check({0x9110: "alpha+0x10 kernel"}, "--vmlinux", "vmlinux", "--anchor", "_stext=0x9000")
    assert "keeps its link addresses" in run("segments", "--vmlinux", "vmlinux").stderr
    assert segments("--modules", "proc/modules") == [
        (0xffffffffc0400000, 0xffffffffc0401000, "wren", "modules", "modules", "-")]
    assert [row[:2] for row in segments("--kcore", "kcore")] == [(0x1000, 0x2000), (0x2000, 0x3000),
                                                                 (0x3000, 0x9000)]


def test_saved_files_need_no_privileges(tmp_path):
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    output = subprocess.check_output(
        [*drop, PROGRAM, "resolve", "--sysroot", lay_out(tmp_path, FILES), f"{ALPHA:x}"], text=True)
    assert parse_answers(output) == [ANSWERS[ALPHA]]


def test_a_snapshot_of_saved_files_keeps_them_but_no_memory(tmp_path):
    note = Layout().notes("12" * 20)
    lay_out(tmp_path / "old", {**FILES, "proc/kcore": KCORE + b"secret", "v": VMLINUX,
                               "sys/module/wren/notes/.note.gnu.build-id": note})
    run("snapshot", "--sysroot", "old", "--vmlinux", "old/v", "new")
    assert segments("--sysroot", "new") == segments("--sysroot", "old", "--vmlinux", "old/v")
    assert (tmp_path / "new/proc/kcore").read_bytes() == KCORE


def test_a_snapshot_never_touches_what_is_there(tmp_path):
    lay_out(tmp_path, {**FILES, "taken/precious": "mine"})
    assert "taken is not empty" in run("snapshot", "--sysroot", ".", "taken", status=1).stderr
    assert os.listdir("taken") == ["precious"]


def test_a_snapshot_that_cannot_be_finished_leaves_nothing(tmp_path):
    lay_out(tmp_path, {**FILES, "proc/kallsyms": KALLSYMS + "\n" * 4096})
    script = f"trap '' XFSZ; ulimit -f 2; {PROGRAM} snapshot --sysroot . new"
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "cannot write the snapshot into new" in done.stderr
    assert not os.path.exists("new")


REBOOTED = KALLSYMS.replace("ffffffff9a", "ffffffff85")


@pytest.mark.parametrize("text, said", [
    (KALLSYMS + REBOOTED, "_stext is at both ffffffff9a000000 and ffffffff85000000"),
    ("".join(sorted((KALLSYMS + REBOOTED).splitlines(keepends=True))), "_stext is at both"),
    (KALLSYMS + KALLSYMS.replace("9a001000", "9a002000"), "_etext is at both"),
    (KALLSYMS + KALLSYMS.replace("c04000", "c04002"), "different modules")],
    ids=["another slide", "sorted", "another build", "no KASLR"])
def test_two_boots_in_one_kallsyms_are_refused(tmp_path, text, said):
    done = ask(tmp_path, {"k": text}, "--kallsyms", "k", ALPHA, status=1)
    assert said in done.stderr and not done.stdout


def test_the_same_kallsyms_twice_resolves_like_one(tmp_path):
    done = ask(tmp_path, {"k": KALLSYMS + KALLSYMS}, "--kallsyms", "k", ALPHA, WREN)
    assert parse_answers(done.stdout) == [ANSWERS[ALPHA], ANSWERS[WREN]]
