"""Where output goes, and what is left when writing fails."""
import os
import pty
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

from support.profiles import VERSION_1, field, pprof_sample, pprof_tables, tool
from support.program import PROGRAM, TIMEOUT, background, run

SMALL = "a;b 1\n"
EARLIER = "earlier 1\n"


@pytest.fixture(name="large", scope="module")
def large_fixture(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.folded"
    path.write_text("".join(f"thread;{'deep;' * 30}leaf_{i} 1\n" for i in range(100_000)))
    return path


def to_stdout(stdout, *arguments):
    return subprocess.run([PROGRAM, "report", *arguments], input=SMALL, stdout=stdout, text=True,
                          stderr=subprocess.PIPE, timeout=TIMEOUT, check=False)


def on_terminal(*arguments):
    screen, terminal = pty.openpty()
    try:
        done = to_stdout(terminal, *arguments)
        os.write(terminal, b"\n")
        return done, os.read(screen, 1 << 16).decode()
    finally:
        os.close(screen)
        os.close(terminal)


def test_the_ending_gives_the_format(tmp_path):
    starts = {"x.folded": b"a;b 1", "x.txt": b"1 sample", "x.pb.gz": b"\x1f\x8b", "x": b"a;b 1",
              "x.html": b"<!doctype html", "x.svg": b"<?xml"}
    run("report", *(f"--output={tmp_path / name}" for name in starts), input=SMALL)
    for name, start in starts.items():
        assert (tmp_path / name).read_bytes().lower().startswith(start), name


def test_an_unknown_ending_needs_a_format(tmp_path):
    path = tmp_path / "x.png"
    assert "give --format" in run("report", "-o", path, input=SMALL, status=2).stderr
    assert "not one of" in run("report", "--format=png", input=SMALL, status=2).stderr
    run("report", "-o", path, "--format=folded", input=SMALL)
    assert path.read_text() == SMALL


def test_a_terminal_gets_a_short_table_of_plain_text(large):
    assert "... and 99,972 more" in on_terminal(large)[1]
    assert "a;b 9?c 7?  (thread" in on_terminal(VERSION_1)[1]
    assert "not for a terminal" in on_terminal("--format=pprof")[0].stderr


@pytest.mark.parametrize("name, cause", [("missing/x.folded", "No such file"),
                                         ("folder", "Is a directory"), ("loop", "Too many levels")])
def test_an_unwritable_output_is_found_first(tmp_path, name, cause):
    (tmp_path / "folder").mkdir()
    (tmp_path / "loop").symlink_to("loop")
    said = run("report", "no-such-input", "-o", tmp_path / "good.folded", "-o", tmp_path / name,
               status=1).stderr
    assert f"cannot write {tmp_path / name}: {cause}" in said
    assert sorted(os.listdir(tmp_path)) == ["folder", "loop"]


def test_a_replaced_file_keeps_its_mode_and_a_new_one_obeys_the_umask(tmp_path):
    old, new = tmp_path / "old.folded", tmp_path / "new.folded"
    old.write_text(EARLIER)
    old.chmod(0o664)
    run("report", "-o", old, "-o", new, input=SMALL, umask=0o077)
    assert old.read_text() == SMALL
    assert [stat.S_IMODE(path.stat().st_mode) for path in (old, new)] == [0o664, 0o600]


def test_a_link_is_followed_and_kept(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "latest.folded").symlink_to("store/today")
    for content in (EARLIER, SMALL):
        run("report", "-o", tmp_path / "latest.folded", input=content)
        assert (tmp_path / "store/today").read_text() == content
    assert (tmp_path / "latest.folded").is_symlink()


def test_the_input_can_be_the_output(tmp_path):
    path = tmp_path / "sum.folded"
    path.write_text(SMALL)
    run("report", path, path, "-o", path)
    assert path.read_text() == "a;b 2\n"


def test_a_fifo_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with background("cat", tmp_path / "pipe", stdout=subprocess.PIPE, text=True) as reader:
        run("report", "-o", tmp_path / "pipe", input=SMALL)
        assert reader.stdout.read() == SMALL
    assert (tmp_path / "pipe").is_fifo()


def test_dev_stdout_appends_where_the_shell_does(tmp_path):
    (tmp_path / "log").write_text(EARLIER)
    with (tmp_path / "log").open("a") as log:
        assert to_stdout(log, "-o", "/dev/stdout", "-o", "/dev/null").returncode == 0
    assert (tmp_path / "log").read_text() == EARLIER + SMALL
    assert Path("/dev/null").is_char_device()


def test_a_full_device_fails_only_its_own_output(tmp_path):
    said = run("report", "-o", "/dev/full", "-o", tmp_path / "x.folded", input=SMALL, status=1)
    assert said.stderr == "kprobe-prof: cannot write /dev/full: No space left on device\n"
    assert (tmp_path / "x.folded").read_text() == SMALL


def test_a_closed_pipe_fails_only_its_own_output(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = to_stdout(pipe, "-o", "-", "-o", tmp_path / "x.folded")
    assert (done.returncode, done.stderr) == (141, "")
    assert (tmp_path / "x.folded").read_text() == SMALL


@pytest.mark.parametrize("outputs", [("-", "/dev/full"), ("/dev/full", "-")])
def test_a_closed_pipe_hides_no_other_failure(outputs):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = to_stdout(pipe, "-o", outputs[0], "-o", outputs[1])
    assert (done.returncode, done.stderr) == (
        1, "kprobe-prof: cannot write /dev/full: No space left on device\n")


def test_a_stuck_fifo_holds_up_no_other_output(tmp_path):
    stuck, read, file = (tmp_path / name for name in ("stuck", "read", "file"))
    os.mkfifo(stuck)
    os.mkfifo(read)
    (tmp_path / "in").write_text(SMALL)
    with background(PROGRAM, "report", tmp_path / "in", "-o", stuck, "-o", read, "-o", read,
                    "-o", file) as writer:
        assert tool("cat", read).stdout == 2 * SMALL and file.read_text() == SMALL
        assert tool("cat", stuck).stdout == SMALL and writer.wait(TIMEOUT) == 0


def test_only_a_new_file_with_kernel_addresses_is_private(tmp_path):
    run("report", VERSION_1, "-o", "kernel.pb.gz", "-o", "names.html", cwd=tmp_path, umask=0o022)
    run("report", "-o", "names.pb.gz", input=SMALL, cwd=tmp_path, umask=0o022)
    unnamed = (pprof_tables() + field(4, field(1, 1) + field(3, 0xffffffff81000000))
               + pprof_sample([1]))
    run("report", "--show-offset", "-o", "offsets.folded", input=unnamed, text=False, cwd=tmp_path,
        umask=0o022)
    assert "ffffffff81000000" in (tmp_path / "offsets.folded").read_text()
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {
        "kernel.pb.gz": 0o600, "offsets.folded": 0o600, "names.html": 0o644, "names.pb.gz": 0o644}


@pytest.mark.parametrize("value, mode", [
    ("0xffff888004a1c000", 0o600), ("18446744071578845184", 0o600), ("0x8a41c000", 0o600),
    ("0x241", 0o644), ("-4096", 0o644), ("5000000000", 0o644), ("NULL", 0o644)])
def test_a_field_that_shows_a_pointer_makes_any_format_private(tmp_path, value, mode):
    run("report", "-o", "a.html", "-o", "a.txt", "-o", "a.pb.gz", input=f"a;[skb={value}] 1\n",
        cwd=tmp_path, umask=0o022)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {mode}


@pytest.mark.parametrize("ending", ["folded", "txt", "pb.gz", "html"])
def test_a_failed_write_damages_no_earlier_file(large, tmp_path, ending):
    path = tmp_path / f"x.{ending}"
    path.write_text(EARLIER)
    said = run("report", large, "-o", path, status=1,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))).stderr
    assert said == f"kprobe-prof: cannot write {path}: File too large\n"
    assert path.read_text() == EARLIER and os.listdir(tmp_path) == [path.name]


def is_mid_write(pid, folder, whole_size):
    sizes = [link.stat().st_size for link in Path(f"/proc/{pid}/fd").iterdir()
             if link.readlink().parent == folder]
    return any(0 < size < whole_size for size in sizes)


def killed_mid_write(large, path):
    """Steps the writer along, so that it cannot finish between the look and the kill."""
    with background(PROGRAM, "report", large, "-o", path) as writer:
        while True:
            time.sleep(0.001)
            os.kill(writer.pid, signal.SIGSTOP)
            if os.waitid(os.P_PID, writer.pid,
                         os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code != os.CLD_STOPPED:
                return False
            if is_mid_write(writer.pid, path.parent, large.stat().st_size):
                return True
            os.kill(writer.pid, signal.SIGCONT)


def test_sigkill_mid_write_leaves_the_earlier_file_and_no_other(large, tmp_path):
    path = tmp_path / "x.folded"
    for _ in range(50):
        path.write_text(EARLIER)
        if killed_mid_write(large, path):
            break
    assert path.read_text() == EARLIER and os.listdir(tmp_path) == [path.name]
