"""Output files on filesystems, and among users, that only root can set up."""
import contextlib
import fcntl
import os
import signal
import stat
import subprocess

import pytest

from support.profiles import tool
from support.program import PROGRAM, TIMEOUT, background, run

NOBODY = 65534
SMALL = "a;b 1\n"


def in_private_mounts(script, folder, **options):
    """The script has the program as $0, and starts in the folder."""
    return tool("unshare", "--mount", "--propagation=private", "sh", "-ec", script, PROGRAM,
                cwd=folder, **options)


def test_a_full_disk_damages_no_earlier_profile(tmp_path):
    (tmp_path / "disk").mkdir()
    done = in_private_mounts("""
        mount -t tmpfs -o size=16k none disk
        echo 'earlier 1' > disk/x.folded
        "$0" report -o disk/x.folded || echo "status $?"
        ls -A disk; cat disk/x.folded""", tmp_path,
                             input="".join(f"thread;leaf_{i} 1\n" for i in range(10_000)))
    assert done.stderr == "kprobe-prof: cannot write disk/x.folded: No space left on device\n"
    assert done.stdout == "status 1\nx.folded\nearlier 1\n"


def test_without_proc_a_named_temporary_file_is_used_and_removed(tmp_path):
    done = in_private_mounts("""
        mount -t tmpfs none /proc
        echo 'earlier 1' | "$0" report -o x.folded
        "$0" report no-such-input -o x.folded || "$0" report -o x.folded
        ls -A; cat x.folded""", tmp_path, input=SMALL)
    assert done.stdout == "x.folded\n" + SMALL


def test_a_replaced_file_keeps_its_owner(tmp_path):
    path = tmp_path / "x.folded"
    path.touch()
    os.chown(path, NOBODY, NOBODY)
    run("report", "-o", path, input=SMALL)
    assert (path.stat().st_uid, path.stat().st_gid, path.read_text()) == (NOBODY, NOBODY, SMALL)


def test_a_strangers_link_in_a_shared_folder_is_not_followed(tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o777 | stat.S_ISVTX)
    (shared / "x.folded").symlink_to(tmp_path / "precious")
    os.lchown(shared / "x.folded", NOBODY, NOBODY)
    said = run("report", "-o", shared / "x.folded", input=SMALL, status=1).stderr
    assert "Permission denied" in said and not (tmp_path / "precious").exists()


def test_report_needs_no_root():
    with PROGRAM.open("rb") as program:
        done = tool(f"/proc/self/fd/{program.fileno()}", "report", input=SMALL, user=NOBODY,
                    group=NOBODY, extra_groups=[], pass_fds=[program.fileno()])
    assert done.stdout == SMALL


@pytest.mark.parametrize("limit, old_files, old_bytes", [
    ("size=64k", 4, 16384), ("size=64k", 2, 32768), ("nr_inodes=5", 4, 1)])
def test_keep_frees_a_full_disk(tmp_path, limit, old_files, old_bytes):
    (tmp_path / "disk").mkdir()
    done = in_private_mounts(f"""
        mount -t tmpfs -o {limit} none disk
        for n in $(seq {old_files}); do head -c {old_bytes} /dev/zero >disk/200$n.txt; done
        "$0" -K --interval 100ms --keep 2 -o disk/%Y.txt -- sleep 0.5
        ls disk""", tmp_path)
    assert len(done.stdout.split()) == 2 and "200" not in [n[:3] for n in done.stdout.split()]


def test_keep_leaves_what_is_not_due_when_something_else_fills_the_disk(tmp_path):
    (tmp_path / "disk").mkdir()
    done = in_private_mounts("""
        mount -t tmpfs -o size=16k none disk
        touch disk/2001.txt disk/2002.txt disk/2003.txt; head -c 16384 /dev/zero >disk/other
        "$0" -K --interval 100ms --keep 3 -o disk/%Y.txt -- sleep 0.5 || ls disk""", tmp_path)
    assert done.stdout.split() == ["2002.txt", "2003.txt", "other"]


@pytest.mark.parametrize("is_open_but_full", [False, True])
def test_a_stuck_fifo_holds_up_no_later_window_nor_the_exit(tmp_path, is_open_but_full):
    os.mkfifo(tmp_path / "pipe")
    with contextlib.ExitStack() as stack:
        if is_open_but_full:
            pipe = stack.enter_context(open(tmp_path / "pipe", "r+b", buffering=0))
            pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        process = stack.enter_context(background(
            PROGRAM, "-K", "-p", os.getpid(), "--interval=100ms", "--format=table", "-o", "pipe",
            "-o", "%s.txt", cwd=tmp_path, stderr=subprocess.PIPE, text=True))
        stuck = (line for line in process.stderr if "pipe: nothing is reading it" in line)
        assert next(stuck) and next(stuck) and next(stuck)
        assert len(list(tmp_path.glob("*.txt"))) >= 4
        process.terminate()
        assert process.wait(TIMEOUT) == 1


@pytest.mark.parametrize("arguments", [
    "list", "segments", "check", "resolve 1", "-K -d 1ms --format=table",
    "-K --interval=100ms --format=table", "-K --interval=100ms --format=table --stats=/dev/null"])
def test_a_reader_that_has_left_is_no_error_to_print(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run([PROGRAM, *arguments.split()], stdout=pipe, stderr=subprocess.PIPE,
                              text=True, timeout=TIMEOUT, check=False)
    assert done.returncode in (141, -signal.SIGPIPE) and "cannot write" not in done.stderr
