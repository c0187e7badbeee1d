"""However it is installed, the program works away from its source."""
import re
import shutil

import pytest

from support.program import BUILD, ROOT, parse_folded
from support.tools import make, output_of

WORK = ("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100")


def assert_profiles(program, folder):
    output_of(program, "-F", 999, "-o", "cpu.folded", "-o", "cpu.html", "--", *WORK, cwd=folder)
    assert any("vfs_read" in stack for stack in parse_folded((folder / "cpu.folded").read_text()))
    assert "<script" in (folder / "cpu.html").read_text()


def files_under(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir())


def test_install_stages_these_files_and_uninstall_removes_them(tmp_path):
    root = tmp_path / "with space"
    make("install", f"DESTDIR={root}", "PREFIX=/opt/kp")
    assert files_under(root) == [f"opt/kp/{name}" for name in (
        "bin/kprobe-prof", "include/kprobe-resolve.h", "lib/libkprobe-elfutils-search.a",
        "lib/libkprobe-resolve.a", "lib/libkprobe-resolve.so", "lib/libkprobe-resolve.so.1",
        "lib/pkgconfig/kprobe-resolve.pc", "lib/systemd/system/kprobe-prof.service",
        "lib/sysusers.d/kprobe-prof.conf", "share/bash-completion/completions/kprobe-prof",
        "share/man/man1/kprobe-prof.1")]
    assert "libdir=/opt/kp/lib\n" in (root / "opt/kp/lib/pkgconfig/kprobe-resolve.pc").read_text()
    make("uninstall", f"DESTDIR={root}", "PREFIX=/opt/kp")
    assert files_under(root) == []


def test_the_debian_package_profiles(tmp_path):
    package = ROOT / re.findall(r"\S+\.deb", make("deb"))[-1]
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert "libbpf1" in depends and "libcurl" not in depends
    output_of("dpkg-deb", "--extract", package, tmp_path)
    unit = (tmp_path / "lib/systemd/system/kprobe-prof.service").read_text()
    assert "ExecStart=/usr/bin/kprobe-prof " in unit
    assert_profiles(tmp_path / "usr/bin/kprobe-prof", tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="the source is not a git checkout")
def test_installed_from_a_clone_it_profiles(tmp_path):
    clone = tmp_path / "clone"
    output_of("git", "clone", "--depth=1", ROOT.as_uri(), clone)
    make("install", f"PREFIX={tmp_path}", "BUILD=build", "CFLAGS=-O0", folder=clone)
    shutil.rmtree(clone)
    assert_profiles(tmp_path / "bin/kprobe-prof", tmp_path)


def test_the_static_program_needs_no_library_and_profiles(tmp_path):
    make("static")
    program = shutil.copy(BUILD / "static" / output_of("uname", "-m").strip() / "kprobe-prof",
                          tmp_path)
    assert "INTERP" not in output_of("readelf", "--program-headers", program)
    assert_profiles(program, tmp_path)


def test_plain_make_names_what_is_missing_and_stops(tmp_path):
    said = make(f"BUILD={tmp_path}", "BUILD_PACKAGES=make absent-a absent-b=absent.h "
                "elsewhere-a=stdio.h elsewhere-b=sh absent-c=absent-command", status=2)
    assert "apt-get install --no-install-recommends absent-a absent-b absent-c\n" in said
    assert files_under(tmp_path) == []
