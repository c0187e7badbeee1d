"""The build asks no more of a system than docs/install.md says."""
import re

import pytest

from support.program import BUILD
from support.tools import make, output_of

OLDEST_GLIBC = (2, 34)
# Newer headers send some old functions to these twins; older headers do not.
TWIN_PREFIX = "__isoc23_"


def glibc_symbols(*files):
    """The name and release of each symbol of glibc that the files need or define."""
    return [(name, (int(major), int(minor))) for major, minor, name in re.findall(
        r"\bGLIBC_(\d+)\.(\d+)\S*\s+(\S+)$", output_of("objdump", "-T", *files), re.M)]


def test_no_function_is_newer_than_the_oldest_glibc():
    ours = BUILD / "kprobe-prof", BUILD / "libkprobe-resolve.so.1"
    glibc = re.findall(r"=> (\S+/lib[cm]\.so\.6)", output_of("ldd", ours[0]))
    old = {name for name, release in glibc_symbols(*glibc) if release <= OLDEST_GLIBC}
    used = {name.removeprefix(TWIN_PREFIX) for name, _ in glibc_symbols(*ours)}
    assert "close_range" in old and "pidfd_open" not in old and "malloc" in used
    assert used - old == set()


@pytest.mark.parametrize("header, found", [
    ("#define LIBBPF_MAJOR_VERSION 0\n#define LIBBPF_MINOR_VERSION 8\n", "0.8"),
    ("", "older than 0.6")])
def test_an_old_libbpf_is_refused_before_anything_is_compiled(tmp_path, header, found):
    (tmp_path / "bpf").mkdir()
    (tmp_path / "bpf/libbpf.h").write_text(header)
    said = make(f"BUILD={tmp_path}/build", f"CPPFLAGS=-I{tmp_path}", status=2)
    assert f"needs libbpf 1.0 or later, and this machine's is {found}." in said
    assert not list(tmp_path.rglob("*.o"))
