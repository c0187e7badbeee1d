"""Output files on filesystems, and among users, that only root can set up."""
import os
import stat

from support.profiles import tool
from support.program import PROGRAM, run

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
