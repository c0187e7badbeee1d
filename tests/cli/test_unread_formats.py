"""Files that people take for profiles: the refusal says what each is, and what to do."""
import gzip
import lzma

import pytest

from support.profiles import field, pprof_location, varint
from support.program import run

CALL_CHAINS = """\
db  77 [003]  9.250001:   1001001 cycles:P: \n\tffffffff81000010 vfs_read+0x10 ([kernel.kallsyms])
\t            1180 main+0x20 (/usr/bin/db)

"""


@pytest.mark.parametrize("content, way_out", [
    (CALL_CHAINS * 9, "stackcollapse-perf.pl"),
    ("\ufeff" + CALL_CHAINS.replace("\n", "\r\n"), "stackcollapse-perf.pl"),
    ("  db 77 [003] 9.250001: 1001 cpu-clock:  1180 main+0x20 (/db)\n", "stackcollapse-perf.pl"),
    ("# ========\n# captured on    : Monday\n" + "# x\n" * 200, "stackcollapse-perf.pl"),
    ("#\n# Samples: 4K of event 'cycles'\n#\n  50.00%  db  [k] vfs_read\n", "perf script"),
    ("Attaching 1 probe...\n\n@[\n    vfs_read+1\n    ksys_read+95\n]: 12\n", "bpftrace.pl"),
    ('{"$schema": "x", "profiles": []}', "JSON"), ("FLR\0\0\2\0\1", "jfrconv"),
    ("<!DOCTYPE html>\n<p>5", "-o FILE.pb.gz"), (lzma.compress(b"main 1\n"), "unxz")])
def test_the_refusal_names_the_way_out(content, way_out):
    data = content.encode() if isinstance(content, str) else content
    assert way_out in run("report", input=data, text=False, status=1).stderr.decode()


def test_our_own_pictures_are_recognised():
    for name in ("html", "svg"):
        picture = run("report", "--format", name, input="main;work 1\n").stdout
        assert "a finished picture" in run("report", input=picture, status=1).stderr


def test_folded_stacks_that_look_like_them_are_read():
    folded = "@[;work 3\n{;b 2\nFLR;a (b) 1\ndb 1.000000: x: 4\n"
    assert sorted(run("report", input=folded).stdout.splitlines()) == sorted(folded.splitlines())


def test_a_heap_that_shrank_points_at_the_types_that_only_grow():
    strings = ["", "alloc_space", "inuse_objects", "inuse_space", "bytes", "main"]
    profile = b"".join([
        *(field(1, field(1, name) + field(2, 4)) for name in (1, 2, 3)),
        field(5, field(1, 1) + field(2, 5)), pprof_location(1, [1]),
        *(field(2, field(1, 1) + field(2, b"".join(map(varint, values))))
          for values in ((8, 1, -8), (8, -1, 8))),
        *(field(6, text.encode()) for text in strings)])
    said = run("report", input=profile, text=False, status=1).stderr.decode()
    assert "negative values of inuse_space" in said and said.endswith("--event: alloc_space\n")
    assert run("report", "-e", "alloc_space", input=profile, text=False).stdout == b"main 16\n"


@pytest.mark.parametrize("option", ["--kallsyms", "--modules"])
def test_a_packed_kernel_file_is_named_as_such(tmp_path, option):
    (tmp_path / "file").write_bytes(gzip.compress(b"ffffffff81000000 T _stext\n"))
    assert "gunzip" in run("resolve", option, tmp_path / "file", "1", status=1).stderr
