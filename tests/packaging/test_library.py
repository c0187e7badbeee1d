"""A program builds against the installed resolver library with only what pkg-config gives."""
import os
from pathlib import Path

import pytest

from support.tools import output_of

KALLSYMS = """\
ffffffff81000000 T _stext
ffffffff81000100 T vfs_read
ffffffff81000200 T _etext
"""


@pytest.mark.parametrize("static", [[], ["--static"]], ids=["shared", "static"])
def test_a_program_links_and_resolves(prefix, tmp_path, static):
    flags = output_of("pkg-config", *static, "--cflags", "--libs", "kprobe-resolve",
                      env={**os.environ, "PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}).split()
    program, kallsyms = tmp_path / "user", tmp_path / "kallsyms"
    output_of("gcc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", *static, "-o",
              program, Path(__file__).with_name("library_user.c"), *flags)
    kallsyms.write_text(KALLSYMS)
    assert output_of(program, kallsyms, "0xffffffff81000110",
                     env={"LD_LIBRARY_PATH": prefix / "lib"}) == "vfs_read+0x10 [kernel]\n"
    assert ("libkprobe-resolve.so.1" in output_of("readelf", "--dynamic", program)) != bool(static)
