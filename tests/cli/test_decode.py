"""`decode` on made-up kernels: which numbers it names, and how, and which builds it refuses."""
import gzip
import os
import pty
import subprocess

import pytest

from support.kernel_files import FUNCTION, LABEL, Layout, lay_out
from support.logs import additions, additions_in_every_form
from support.program import PROGRAM, run

KALLSYMS = """\
ffffffff81000000 T _text
ffffffff81000000 T _stext
ffffffff81000100 T dies
ffffffff81000140 T follows
ffffffff81000180 t twin
ffffffff810001a0 t twin
ffffffff81000200 T asm_exc_page_fault
ffffffff81000230 T __pfx_last
ffffffff81000240 T last
ffffffff81001000 T _etext
ffffffff82000000 D jiffies
ffffffffc0000000 t brd_read\t[brd]
ffffffffc0000080 t brd_write\t[brd]
"""
# An address between two functions shows whether it was taken for a return address.
EDGE, RETURN, EXACT = "ffffffff81000140", "dies+0x40", "follows+0x0"


@pytest.fixture(name="kernel")
def saved_kernel(tmp_path):
    return "--sysroot", lay_out(tmp_path / "root", {
        "proc/kallsyms": KALLSYMS, "proc/modules": "brd 8192 0 - Live 0xffffffffc0000000\n"})


def vmlinux(path, follows_at=0x140):
    base = 0xffffffff81000000
    path.write_bytes(Layout().vmlinux([
        ("_stext", base, 0, LABEL), ("dies", base + 0x100, 0x3a, FUNCTION),
        ("__alias_of_dies", base + 0x100, 0x3a, FUNCTION),
        ("follows", base + follows_at, 0x20, FUNCTION), ("__pfx_last", base + 0x180, 16, FUNCTION),
        ("last", base + 0x190, 8, FUNCTION), ("_etext", base + 0x1000, 0, LABEL)]))
    return "--vmlinux", path


def test_each_number_is_taken_for_what_it_is(kernel):
    cases = [
        (f" [<{EDGE}>]", RETURN), (f" ? [<{EDGE.upper()}>]", RETURN), ("", ""), ("  \t", ""),
        (f"RIP: 0010:[<{EDGE}>]", EXACT), (f"RIP: 0010:0x{EDGE}", EXACT),
        (f"pc : 0x{EDGE}", EXACT), (f"lr : 0x{EDGE}", RETURN), (f"PC is at 0x{EDGE}", EXACT),
        (f"pc : [<{EDGE}>] lr : [<{EDGE}>] pstate: 60400005",
         f"{EDGE} = {EXACT}  {EDGE} = {RETURN}"),
        (f"NIP:  {EDGE} LR: {EDGE} CTR: {EDGE}",
         f"{EDGE} = {EXACT}  {EDGE} = {RETURN}  {EDGE} = {EXACT}"),
        (f"WARNING: CPU: 0 PID: 1 at a.c:5 0x{EDGE}", EXACT),
        (f"BUG: unable to handle page fault for address: {EDGE}", EXACT),
        (f"RAX: {EDGE} RBX: ffffffff82000000", f"{EDGE} = {EXACT}"),
        ("RSP: 0018:ffffc90000013e08 EFLAGS: 00010246", ""), ("CR2: ffffffff82000008", ""),
        ("[<ffffffff81000238>]", ""), ("[<0>] dies+0x40/0x40", ""), (f"0{EDGE} {EDGE}x", ""),
        ("[<ffffffffc0000090>]", "brd_write+0x10 [brd]"),
        ("[<ffffffff81000110>] dies+0x10/0x40", ""),
        ("RIP: 0010:[<ffffffff81000110>]  [<ffffffff81000110>] dies+0x10/0x40", ""),
        ("Call Trace:", ""), (f" 0x{EDGE}", RETURN),
        (" asm_exc_page_fault+0x22/0x30", ""), (f" [<{EDGE}>]", EXACT), (f" [<{EDGE}>]", RETURN),
        (" ? asm_exc_page_fault+0x22/0x30", ""), (f" [<{EDGE}>]", RETURN),
        (f"pc : [<{EDGE}>]", EXACT), ("Call trace:", ""), (f"[<{EDGE}>]", EXACT)]
    log = "".join(f"{line}\n" for line, _ in cases)
    assert list(zip(log.splitlines(), additions_in_every_form(log, *kernel))) == cases


@pytest.mark.parametrize("joint", ["#012", "\\n", "\\x0a"])
def test_lines_that_a_log_collector_has_joined(kernel, joint):
    log = joint.join([f"RIP: 0010:0x{EDGE}", "Call Trace:", f"[<{EDGE}>]"]) + "\n"
    assert additions(log, *kernel) == [f"0x{EDGE} = {EXACT}  {EDGE} = {RETURN}"]
    assert "another build" in run("decode", *kernel, input=f"a{joint}dies+0x5/0x50",
                                  status=1).stderr


def test_a_file_is_copied_byte_for_byte(kernel, tmp_path):
    log = b"title \n\n\xff\x00\x1b[0m [<" + EDGE.encode() + b">]\n\tno end"
    (tmp_path / "log").write_bytes(log)
    assert run("decode", *kernel, tmp_path / "log", text=False).stdout == \
        log.replace(b">]", b">] " + RETURN.encode()) + b"\n"


def test_a_terminal_gets_only_text(kernel):
    ours, theirs = pty.openpty()
    subprocess.run([PROGRAM, "decode", *kernel], input=b"Comm:\t\x1b]0;title\x07\n", stdout=theirs,
                   check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert terminal.read(100) == b"Comm:\t?]0;title?\r\n"


def test_a_log_that_goes_on_is_decoded_as_it_comes(kernel):
    with subprocess.Popen([PROGRAM, "decode", *kernel], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as decoder:
        print(f"[<{EDGE}>]", file=decoder.stdin, flush=True)
        assert decoder.stdout.readline() == f"[<{EDGE}>] {RETURN}\n"


def test_sizes_are_those_that_the_kernel_prints(kernel, tmp_path):
    fitting = "dies+0x5/0x40\nlast+0x1/0xdc0\nbpf_prog_1234_x+0x5/0x99\n__pfx_last+0x10/0x10\n"
    additions(fitting + "twin+0x1/0x20\ntwin+0x1/0x60\nbrd_write+0x1/0xf80 [brd]\n"
              "dies+0x5/0x70 [other]\n", *kernel)
    additions(fitting.replace("dc0", "e70") + "__alias_of_dies+0x1/0x40\n",
              *vmlinux(tmp_path / "vmlinux"))


@pytest.mark.parametrize("frame, source", [
    ("dies+0x5/0x50", "kallsyms"), ("twin+0x1/0x40", "kallsyms"), ("dies+0x5/0x3a", "vmlinux"),
    ("asm_exc_page_fault+0x1/0x40", "kallsyms"), ("brd_read+0x1/0x70 [brd]", "kallsyms"),
    ("follows+0x1/0x50", "vmlinux"), ("__alias_of_dies+0x1/0x30", "vmlinux")])
def test_another_build_is_refused_before_any_name_is_given(kernel, tmp_path, frame, source):
    options = vmlinux(tmp_path / "vmlinux") if source == "vmlinux" else kernel
    done = run("decode", *options, input=f"[<{EDGE}>]\n {frame}\n", status=1)
    assert done.stdout == "" and "standard input:2: the log is from another build" in done.stderr
    assert f"{frame.partition('+')[0]} is {frame.partition('/')[2].split()[0]} bytes" in done.stderr


@pytest.mark.parametrize("evidence", [
    "Kernel Offset: 0x1a000000 from 0xffffffff81000000 (relocation range: "
    "0xffffffff80000000-0xffffffffbfffffff)", "[<ffffffff9b000110>] dies+0x10/0x40"])
def test_the_log_says_where_its_kernel_was(kernel, tmp_path, evidence):
    log = f"[<ffffffff9b000110>]\n[<ffffffff81000110>]\n[<ffffffffc0000090>]\n{evidence}\n"
    for options in (kernel, vmlinux(tmp_path / "vmlinux"),
                    (*vmlinux(tmp_path / "vmlinux"), "--anchor", "_stext=ffffffff85000000")):
        assert additions(log, *options) == ["dies+0x10", "", "", ""]
    next_boot = "Linux version 6.1.0\n[<ffffffff9b000110>]\n[<ffffffffc0000090>]\n"
    assert additions(log + next_boot, *kernel)[-2:] == ["", "brd_write+0x10 [brd]"]


def test_link_addresses_are_warned_of_only_when_they_are_used(tmp_path):
    options = vmlinux(tmp_path / "vmlinux")
    assert additions("[<ffffffff81000110>]\n", *options, warning="link addresses") == ["dies+0x10"]
    assert additions("[<ffffffff81000110>]\nKernel Offset: disabled\n", *options)[0] == "dies+0x10"


def test_a_register_is_not_named_by_link_addresses(tmp_path):
    assert additions("x1 : ffffffff81000110\n", *vmlinux(tmp_path / "vmlinux")) == [""]


def test_low_addresses_are_named_only_where_the_log_marks_them_as_code(tmp_path):
    (tmp_path / "kallsyms").write_text(KALLSYMS.replace("ffffffff81", "0000000000"))
    log = ("[<0000000000000110>]\nKrnl GPRS: 0000000000000110 0000000000000111\n[<00000110>]\n"
           "Krnl PSW : 0704e00180000000 0000000000000140\n")
    assert additions(log, "--kallsyms", tmp_path / "kallsyms") == [
        "dies+0x10", "", "dies+0x10", "0000000000000140 = follows+0x0"]


def test_bad_input_names_the_way_out(kernel, tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(b"a log\n"))
    assert "gunzip" in run("decode", *kernel, tmp_path / "log.gz", status=1).stderr
    assert "cannot open missing" in run("decode", *kernel, "missing", status=1).stderr
    assert "one file" in run("decode", *kernel, "a", "b", status=2).stderr
    assert "limit" in run("decode", *kernel, input="x" * (3 << 20), status=1).stderr
    assert "has no DWARF" in run("decode", "--lines", *vmlinux(tmp_path / "vmlinux"), input="",
                                 status=1).stderr
