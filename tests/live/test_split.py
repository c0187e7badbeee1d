"""--split FIELD, in this kernel."""
import collections
import re
import sys

import pytest

from support.profiles import pprof_top
from support.program import background, parse_folded, profile, run, workload
from support.user_programs import build

CALLS = workload("known_calls")
LIMIT = 1000


def python(code):
    return "--", sys.executable, "-ISc", f"import contextlib, ctypes, os, socket, time\n{code}"


def leaves(stacks, count=1):
    found = collections.Counter()
    for stack, weight in stacks.items():
        found[";".join(stack[-count:])] += weight
    return found


def test_failures_are_named():
    result = profile("-K", "-e", "syscalls:sys_exit_mkdir", "--split", "ret", *python("""
for path in ["/no/such/folder"] * 1000 + ["/"] * 7:
    with contextlib.suppress(OSError): os.mkdir(path)"""))
    assert leaves(result.stacks) == {"[ret=-ENOENT]": 1000, "[ret=-EEXIST]": 7}


def test_several_fields_and_names_in_where():
    result = profile("-K", "-e", "raw_syscalls:sys_exit", "--split", "id,pid,field:ret", "--where",
                     "id == readv && ret < 0 || id == mkdir && ret == -ENOENT", "--", "sh", "-c",
                     f"{CALLS}; mkdir / /no/such/folder 2>/dev/null; true")
    assert leaves(result.stacks, 2) == {"[id=readv];[ret=-EBADF]": 100,
                                        "[id=mkdir];[ret=-ENOENT]": 1}


def test_a_32_bit_system_call_does_not_get_a_native_name(tmp_path):
    source = tmp_path / "old.c"
    source.write_text('int main(void) { int id = 20; __asm__ volatile("int $0x80" : "+a"(id)); }')
    program = build(tmp_path / "old", source=str(source))
    options = "-K", "-e", "raw_syscalls:sys_enter", "--split", "id", "--where"
    assert leaves(profile(*options, "id == 20", "--", program).stacks) == {"[id=32-bit #20]": 1}
    assert profile(*options, "id == writev", "--", program).total == 0


def test_a_tracepoints_own_symbols():
    result = profile("-K", "-e", "sock:inet_sock_set_state", "--split", "family,newstate", *python(
        'for _ in range(5): socket.create_server(("127.0.0.1", 0)).close()'))
    assert leaves(result.stacks, 2)["[family=AF_INET];[newstate=TCP_LISTEN]"] == 5


def test_flags_and_the_name_for_none_of_them():
    result = profile("-K", "-e", "sched:sched_switch", "--split", "prev_state", "--where",
                     "prev_state == S || prev_state == R",
                     *python("for _ in range(20): time.sleep(0.002)"))
    assert set(leaves(result.stacks)) <= {"[prev_state=S]", "[prev_state=R]"}
    assert leaves(result.stacks)["[prev_state=S]"] >= 10


def test_strings_stay_text_and_pass_for_nothing_else(tmp_path):
    saved = tmp_path / "saved.pb.gz"
    result = profile("-K", "-e", "syscalls:sys_enter_rmdir", "--split", "pathname", "-o", saved,
                     *python(r"""
for path in [b"other", None, 16, b"", b"a;b\n\033[2J\xff 7", b"x" * 128, b"y" * 129, b"y" * 200]:
    ctypes.CDLL(None).rmdir(path)"""), cwd=tmp_path)
    expected = {'"other"': 1, "NULL": 1, "unreadable": 1, "": 1, "a:b??[2J? 7": 1, "x" * 128: 1,
                "y" * 128 + "...": 2}
    assert leaves(result.stacks) == {f"[pathname={name}]": n for name, n in expected.items()}
    assert parse_folded(run("report", saved, "-o", "-").stdout) == result.stacks
    assert pprof_top(saved)[1]["[pathname=NULL]"] == (1, 1)


SEEK = "-K", "-e", "syscalls:sys_exit_lseek", "--split", "ret"


def test_values_past_the_limit_are_counted_together_and_errors_never():
    result = profile(*SEEK, "--where", "ret >= 5000 || ret == -EBADF", *python("""
file = os.memfd_create("file")
for place in [*range(5000, 8000)] * 2: os.lseek(file, place, 0)
with contextlib.suppress(OSError): os.lseek(-1, 0, 0)"""))
    assert leaves(result.stacks) == {**{f"[ret={5000 + n}]": 2 for n in range(LIMIT)},
                                     "[ret=other]": 4000, "[ret=-EBADF]": 1}


def test_a_later_window_has_room_again(tmp_path):
    _, *seeker = python("""
file = os.memfd_create("file")
for place in range(5000, 10**6, 1200):
    for step in range(1200): os.lseek(file, place + step, 0)
    time.sleep(0.2)""")
    with background(*seeker) as process:
        run(*SEEK, "-p", process.pid, "--interval", 1, "-d", 2.5, "-o",
            tmp_path / "%H%M%S.folded")
    named = [int(value) for window in tmp_path.iterdir()
             for value in re.findall(r"ret=(\d+)\] 1$", window.read_text(), re.M)]
    assert len(named) == len(set(named)) > LIMIT


def test_leaves_survive_diff(tmp_path):
    for name, path in ("before", "/"), ("after", "/no/such/folder"):
        run("-K", "-e", "syscalls:sys_exit_mkdir", "--split", "ret", "-o",
            tmp_path / f"{name}.pb.gz", "--", "mkdir", path, status=None)
    compared = run("diff", tmp_path / "before.pb.gz", tmp_path / "after.pb.gz", "-o", "-").stdout
    assert re.findall(r"\[ret=.*", compared) == ["[ret=-EEXIST] 1 0", "[ret=-ENOENT] 0 1"]
    assert "--split ret" in run("report", tmp_path / "after.pb.gz", "--format", "table").stdout


@pytest.mark.parametrize("options, message", [
    (["--split", "rett"], "no field 'rett'; did you mean 'ret'?"),
    (["--split", "ret:text"], "no type 'text'"),
    (["--split", "ret,id,ret:x8,ret:x16,ret:x32"], "limit of 4"),
    (["--where", "id == opnat"], "did you mean openat?"),
    (["--where", "ret == ENOENT"], "write -ENOENT"),
    (["--where", "ret == -ENOPE"], "no such error number"),
])
def test_mistakes_are_explained(options, message):
    assert message in run("-e", "raw_syscalls:sys_exit", *options, "--", "true", status=2).stderr
