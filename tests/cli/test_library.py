"""What the resolver library shows to a linker."""
import subprocess

import pytest

from support.program import BUILD

INTERFACE = {"kpr_close", "kpr_lookup", "kpr_open", "kpr_segment_at"}


@pytest.mark.parametrize("file, option, expected", [
    ("libkprobe-resolve.a", "--extern-only", INTERFACE),
    ("libkprobe-resolve.so.1", "--dynamic",
     {"KPROBE_RESOLVE_1.0", *(f"{name}@@KPROBE_RESOLVE_1.0" for name in INTERFACE)}),
])
def test_only_the_interface_is_exported(file, option, expected):
    output = subprocess.check_output(["nm", "-j", "--defined-only", option, BUILD / file],
                                     text=True)
    assert set(output.split()) == expected


def test_it_needs_no_libbpf_and_neither_prints_nor_exits():
    output = subprocess.check_output(["nm", "-ju", BUILD / "libkprobe-resolve.a"], text=True)
    assert "elf_begin" in output.split()
    assert not [name for name in output.split() if name.startswith(("bpf_", "btf_", "libbpf"))
                or name in ("stdout", "stderr", "printf", "puts", "exit", "abort")]
