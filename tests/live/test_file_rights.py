"""Who may read what the program writes, and whose rights it opens paths with."""
import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.http_server import Answer, direct_environment, serving
from support.profiles import VERSION_1, tool
from support.program import PROGRAM, TIMEOUT, run, workload

NOBODY, CALLER = 65534, 4321
SUDO = {**os.environ, "SUDO_UID": str(CALLER), "SUDO_GID": str(CALLER)}
CAPABILITIES = "cap_bpf,cap_perfmon,cap_syslog,cap_sys_ptrace,cap_dac_read_search,cap_sys_admin"


def access_of(path):
    return path.stat().st_uid, path.stat().st_gid, stat.S_IMODE(path.stat().st_mode)


def test_under_sudo_new_files_are_the_callers_and_addresses_are_private(tmp_path):
    (tmp_path / "old.pb.gz").touch()
    (tmp_path / "old.pb.gz").chmod(0o664)
    run("-K", "-e", "syscalls:sys_enter_getppid", "-o", "new.pb.gz", "-o", "old.pb.gz", "-o",
        "new.folded", "--", workload("getppid"), 1, cwd=tmp_path, env=SUDO, umask=0o022)
    assert access_of(tmp_path / "new.pb.gz") == (CALLER, CALLER, 0o600)
    assert access_of(tmp_path / "new.folded") == (CALLER, CALLER, 0o644)
    assert access_of(tmp_path / "old.pb.gz") == (0, 0, 0o664)


@pytest.mark.parametrize("exists", [False, True])
def test_a_snapshot_is_private_even_in_an_open_folder(tmp_path, exists):
    folder = tmp_path / "snapshot"
    if exists:
        folder.mkdir()
    run("snapshot", folder, env=SUDO, umask=0o022)
    assert {access_of(path) for path in [*folder.rglob("*"), *[folder] * (not exists)]} == {
        (CALLER, CALLER, 0o600), (CALLER, CALLER, 0o700)}


def test_a_strangers_file_in_a_sticky_folder_gets_nothing(tmp_path):
    tmp_path.chmod(0o777 | stat.S_ISVTX)
    planted, pipe = tmp_path / "x.pb.gz", tmp_path / "pipe"
    planted.touch()
    os.mkfifo(pipe)
    for path in (planted, pipe):
        path.chmod(0o666)
        os.chown(path, NOBODY, NOBODY)
    run("report", VERSION_1, "-o", planted, env=SUDO)
    assert access_of(planted) == (CALLER, CALLER, 0o600)
    assert "Permission denied" in run("report", VERSION_1, "-o", pipe, status=1).stderr
    (tmp_path / "folder").mkdir()
    os.chown(tmp_path / "folder", NOBODY, NOBODY)
    assert "another user's" in run("snapshot", tmp_path / "folder", status=1).stderr


@pytest.fixture(name="home", scope="module")
def home_with_a_capable_program():
    """Only the group of nobody can reach the copy. What is in `closed` is out of its reach."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        os.chown(home, 0, NOBODY)
        home.chmod(0o770)
        tool("setcap", CAPABILITIES + "+ep", shutil.copy(PROGRAM, home))
        (home / "closed").mkdir(0o700)
        (home / "closed/open").mkdir()
        (home / "closed/open").chmod(0o777)
        (home / "closed/secret").write_text("secret 1\n")
        shutil.copy("/bin/true", home / "closed/true")
        yield home


def as_nobody(home, *arguments, **variables):
    return subprocess.run([home / PROGRAM.name, *arguments], cwd=home, user=NOBODY, group=NOBODY,
                          extra_groups=[], env=direct_environment(**variables), text=True,
                          capture_output=True, timeout=TIMEOUT, check=False)


def test_file_capabilities_still_profile_and_resolve(home):
    done = as_nobody(home, "-e", "syscalls:sys_enter_getppid", "--interval=100ms", "-o",
                     "%s.folded", "--", "sh", "-c", "sleep 0.3; sh -c :")
    assert done.returncode == 0, done.stderr
    assert "getppid" in "".join(path.read_text() for path in home.glob("*.folded"))
    assert as_nobody(home, "snapshot", "mine").returncode == 0
    assert as_nobody(home, "segments", "--sysroot", "mine").stdout


@pytest.mark.parametrize("arguments", [
    "report closed/secret", "diff closed/secret closed/secret", "segments --sysroot closed",
    "resolve --kallsyms closed/secret 1", "resolve --vmlinux closed/true 1",
    "segments --modules closed/secret", "segments --kcore closed/true", "snapshot closed/open/new",
    "snapshot closed/open", "snapshot --kallsyms closed/secret new", "-d 1ms -o closed/open/x",
    "-d 1ms --stats closed/open/x", "-d 1ms --interval 1 --keep 1 -o closed/open/%s",
    "-d 1ms --vmlinux closed/true", "-K -- closed/true",
    "-d 1ms --push URL --push-ca closed/secret",
    "-d 1ms --push URL --push-auth closed/secret"])
def test_file_capabilities_open_no_path_for_the_caller(home, arguments):
    with serving(lambda _: Answer()) as server:
        done = as_nobody(home, *arguments.replace("URL", server.url).split())
    assert done.returncode == 1 and "Permission denied" in done.stderr, done.stderr
    assert not server.requests and not os.listdir(home / "closed/open")


def test_file_capabilities_open_no_path_from_the_environment(home):
    with serving(lambda _: Answer(404)) as server:
        done = as_nobody(home, "-K", "--debuginfod", "-e", "sched:sched_process_exit", "--", "true",
                         DEBUGINFOD_URLS=server.url, DEBUGINFOD_CACHE_PATH="closed/open/cache")
    assert done.returncode == 0 and not os.listdir(home / "closed/open"), done.stderr
