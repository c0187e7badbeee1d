"""report: reading folded stacks, merging, and choosing stacks."""
import gzip
import json
import os

import pytest

from support.profiles import VERSION_1, flamegraph_pl_total
from support.program import parse_folded, run

CLEAN = b"cat;main;read;vfs_read 7\ncat;main;write;vfs_write 3\nkworker/0:1;worker_thread 2\n"


@pytest.fixture(name="saved")
def saved_fixture(tmp_path):
    def save(content, name="in.folded"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name
    return save


@pytest.mark.parametrize("content", [
    pytest.param(CLEAN.replace(b"\n", b"\r\n"), id="crlf"),
    pytest.param(CLEAN.replace(b"\n", b" \r\r"), id="cr"),
    pytest.param(b"\xef\xbb\xbf" + CLEAN, id="bom"),
    pytest.param(b"\n" + CLEAN.replace(b"\n", b"\n \n\n"), id="blank lines"),
    pytest.param(b"CPU profile of db1\n" + CLEAN, id="title"),
    pytest.param(b"CPU profile of db1, December 2024\n" + CLEAN, id="title with a number"),
    pytest.param(b"\xef\xbb\xbfMonday\r\n=====\r\n\r\n" + CLEAN, id="all of them"),
    pytest.param(b"# run 2\n" + CLEAN + b"#end\n", id="comments"),
    pytest.param(CLEAN.replace(b" ", b"\t"), id="tabs"),
    pytest.param(b"  " + CLEAN.replace(b" ", b"   ").replace(b"\n", b" \n  "), id="padding"),
    pytest.param(CLEAN.replace(b"\n", b".0\n"), id="decimal counts"),
    pytest.param(CLEAN.rstrip(), id="no last newline"),
    pytest.param(b"".join(reversed(CLEAN.splitlines(True))), id="unsorted"),
    pytest.param(CLEAN.replace(b" 7", b" 4") + b"cat;main;read;vfs_read 3\n", id="repeated"),
    pytest.param(gzip.compress(CLEAN), id="gzip"),
    pytest.param(gzip.compress(CLEAN[:9]) + gzip.compress(CLEAN[9:]), id="joined gzip"),
])
def test_reads_like_the_clean_file(saved, content):
    assert run("report", saved(content), text=False).stdout == CLEAN
    assert run("report", input=content, text=False).stdout == CLEAN


@pytest.mark.parametrize("content, said", [
    (CLEAN + b"cat;main;re", ":4: no count at the end of the line; the file looks cut short"),
    (b"a;b 1\n\na;c\na;d 1\n", ":3: no count"),
    (b"a;b\na;c 1\n", ":1: no count"),
    (b"a;b 1\na;c -3\n", ":2: '-3' is not a count"),
    (b"a;b 1\na;c 1,200\n", ":2: '1,200' is not a count"),
    (b"a;b 1\na\0c 1\n", ":2: a NUL byte"),
    (b"a;b 99999999999999999999999\n", ":1: the counts add up to more than"),
    (b"Dear reader,\nhello\n", ":1: not a profile"),
    (b"a;b 1 2\na;c 3 4\n", " has two counts on every line"),
    (CLEAN.decode().encode("utf-16"), " is UTF-16"),
    (gzip.compress(CLEAN)[:-9], " is cut short"),
    (gzip.compress(CLEAN)[:-8] + bytes(8), " is damaged"),
    (b"PERFILE2h\0\0\0", " is perf's own format"),
    (b"\x7fELF\2\1\1\0", " is an ELF file"),
    (b"\x7fOBJ\2\1\1\0", " is damaged, or is neither pprof nor folded"),
    (b"a;" * 16384 + b"b 1\n", ":1: the stack is deeper than the limit of 16384"),
    (b"a" * 65537 + b" 1\n", ":1: a name is longer than the limit"),
    (b"a 1\n" + b"a" * (5 << 20), ":2: the line is longer than the limit"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_damaged_file_is_named(saved, content, said):
    path = saved(content)
    done = run("report", path, status=1)
    assert done.stderr.startswith(f"kprobe-prof: {path}{said}")
    assert done.stderr.count("\n") == 1 and done.stdout == ""


def test_a_gzip_bomb_is_refused(saved):
    bomb = gzip.compress(b"a" * 1000 + b" 1\n" + b" " * (1 << 20) + b"\n") * 1000
    assert "decompresses to over 256 times" in run("report", saved(bomb), status=1).stderr


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    assert f"{tmp_path}/x: No such file" in run("report", tmp_path / "x", status=1).stderr
    assert f"{tmp_path}: Is a directory" in run("report", tmp_path, status=1).stderr


def test_an_empty_profile_gives_every_format_and_a_warning(saved, tmp_path):
    outputs = [tmp_path / f"out.{ending}" for ending in ("folded", "txt", "svg", "html", "pb.gz")]
    done = run("report", saved(b""), *(f"--output={path}" for path in outputs))
    assert "has no stacks" in done.stderr
    assert outputs[0].read_text() == run("report", outputs[-1]).stdout == ""


def test_other_tools_thread_names_become_safe():
    theirs = b"\1x;f 1\n#1;f 2\n;f 3\nGC 2 4\nGC_2 5\nWeb Content;\xff 6\n 7\n"
    ours = run("report", input=theirs, text=False).stdout.decode()
    assert ours == "?1;f 2\n?x;f 1\nGC_2 9\nWeb Content;? 6\n[unknown] 7\n[unknown];f 3\n"
    assert flamegraph_pl_total(ours) == 28


def test_a_lone_thread_with_a_long_label_is_no_title():
    folded = "Isolated Web Co-1234/1240 5\ncat;read 1\n"
    assert run("report", input=folded).stdout == folded


def test_annotations_are_read_as_kinds():
    annotated = "java;run_[j];get_[i];read_[k] 3\n"
    assert run("report", "-a", input=annotated).stdout == annotated
    assert run("report", input=annotated + "java;run;get;read 1\n").stdout == \
        "java;run;get;read 4\n"


def test_fractions_are_rounded_with_a_warning():
    done = run("report", input="a;b 1.5\na;c 2.25\n")
    assert done.stdout == "a;b 2\na;c 2\n" and "rounded" in done.stderr


def test_merges_folded_pprof_and_standard_input(saved, tmp_path):
    run("report", saved(CLEAN), "-o", tmp_path / "in.pb.gz")
    merged = run("report", saved(CLEAN), tmp_path / "in.pb.gz", "-", input=CLEAN.decode()).stdout
    assert parse_folded(merged) == {stack: 3 * count
                                    for stack, count in parse_folded(CLEAN.decode()).items()}


def test_merged_accounts_add_up():
    stats = json.loads(run("report", VERSION_1, VERSION_1, "-o", "/dev/null", "--stats=-").stdout)
    assert stats == {"seen": 22, "recorded": 18, "lost": {"map full": 4}, "truncated": 2,
                     "late_ticks": 6, "unowned_drops": 0, "dwarf_fallbacks": 0,
                     "frames": {"total": 76, "unknown": 16},
                     "unwinder": {"cached": 10, "kernel": 8, "mismatched": 12}}


@pytest.mark.parametrize("command", ["report", "diff"])
def test_units_that_differ_are_refused_by_name(saved, command):
    said = run(command, saved(CLEAN), VERSION_1, status=1).stderr
    assert "in.folded has samples" in said and "version-1.pb.gz has microseconds" in said


@pytest.mark.parametrize("options, counts", [
    (["--focus", "^vfs_"], [7, 3]),
    (["--focus", "^read$", "--focus", "kworker"], [7, 2]),
    (["--ignore", "_read|_write"], [2]),
    (["--focus", "main", "--ignore", "write"], [7]),
    (["--focus", "nothing"], []),
])
def test_focus_and_ignore(saved, options, counts):
    done = run("report", saved(CLEAN), *options)
    assert list(parse_folded(done.stdout).values()) == counts
    assert ("no stack is left" in done.stderr) == (not counts)


@pytest.mark.parametrize("pattern, total", [("^db$", 950505), ("new_sync", 930303),
                                            ("^off-cpu$", 900000)])
def test_focus_sees_threads_inlined_frames_and_events(pattern, total):
    assert sum(parse_folded(run("report", VERSION_1, "--focus", pattern).stdout).values()) == total


@pytest.mark.parametrize("pattern, counts", [
    ("[run queue]", [1]), ("[stress-ng]", [2]), ("[behind [unnamed]]", [3]), ("f(int)", [4]),
    ("[truncated]", []), ("[0-9]", [5]), ("[Rr]ead", [5]), ("[[:digit:]]", [5]),
    ("[456]", [5]), ("[46]", [5]), ("[A-Z(]", [4]), ("[Qq]", [1]), ("[opq]", [1]), ("[ls]", [])])
def test_a_name_as_printed_chooses_itself(saved, pattern, counts):
    path = saved(b"a;[run queue] 1\nb;[stress-ng] 2\nc;[behind [unnamed]] 3\nd;f(int) 4\n"
                 b"e;read64 5\n")
    assert list(parse_folded(run("report", path, "--focus", pattern).stdout).values()) == counts


def test_a_bad_pattern_is_bad_usage():
    assert "'(' is not a regular expression" in run("report", VERSION_1, "--focus=(",
                                                    status=2).stderr


@pytest.mark.parametrize("options", [["-e", "cpu", "-e", "off-cpu"], ["-e", "cpu,off-cpu"],
                                     ["-e", "*cpu"]])
def test_several_events_can_be_taken(options):
    assert run("report", VERSION_1, *options).stdout == run("report", VERSION_1).stdout
    assert "no event 'disk'" in run("report", VERSION_1, *options, "-e", "disk", status=1).stderr


@pytest.mark.parametrize("options", [["-e", "off-cpu"], ["--focus", "^off-cpu$"],
                                     ["--ignore", "^cpu$"]])
def test_the_header_says_how_much_was_kept(tmp_path, options):
    kept = "filtered to 93.69% of the weight (900,000 of 960,606)"
    outputs = [tmp_path / name for name in ("a.txt", "a.svg", "a.html", "a.pb.gz")]
    run("report", VERSION_1, *options, *(f"--output={path}" for path in outputs))
    assert all(kept in path.read_text() for path in outputs[:-1])
    assert kept in run("report", outputs[-1], "--format=table").stdout
    assert run("diff", VERSION_1, VERSION_1, *options, "--format=table").stdout.count(kept) == 2
    assert "filtered" not in run("report", VERSION_1, "--format=table").stdout


@pytest.mark.parametrize("place", range(3))
def test_a_merger_with_folded_stacks_claims_no_origin_or_accounts(saved, place):
    # The same recording, as if it counted its events.
    raw = gzip.decompress(VERSION_1.read_bytes())
    paths = [saved(raw.replace(b"\x32\x0cmicroseconds", b"\x32\x07samples"), "a.pb")] * 2
    paths.insert(place, saved(CLEAN))
    done = run("report", *paths, "--format=table")
    assert "in.folded has no accounts" in done.stderr and "where or when" in done.stderr
    assert "folded stacks" in done.stdout
    assert "pid 7" not in done.stdout and "22 events" not in done.stdout


def test_stats_without_accounts_are_warned_of(saved):
    assert "every count is 0" in run("report", saved(CLEAN), "--stats=/dev/null").stderr
    assert not run("report", VERSION_1, "--stats=/dev/null").stderr


def test_pprof_for_a_terminal_is_refused_before_any_work():
    ours, theirs = os.openpty()
    with open(ours, "rb"), open(theirs, "wb"):
        done = run("report", "absent", "--format=pprof", "-o", os.ttyname(theirs), status=1)
    assert "pprof is not for a terminal" in done.stderr


def test_one_event_can_be_taken():
    assert run("report", VERSION_1, "-e", "off-cpu").stdout == (
        "[cgroup /db];[cpu 1];db-7/7;main;JS:*query;[libc.so.6];vfs_write;new_sync_write 900000\n")
    assert "it has: cpu, off-cpu" in run("report", VERSION_1, "-e", "disk", status=1).stderr


@pytest.mark.parametrize("option, frames", [
    ("-a", "main;JS:*query_[j];[libc.so.6];vfs_write_[k];new_sync_write_[i];brd_submit_bio_[k]"),
    ("--show-module", "[libc.so.6];kernel`vfs_write;kernel`new_sync_write;brd`brd_submit_bio"),
    ("--show-offset", "[libc.so.6]@0x300b;vfs_write+0x9;new_sync_write;brd_submit_bio+0xe"),
    ("--show-lines", "vfs_write (read_write.c:683);new_sync_write (read_write.c:590);brd_"),
])
def test_frames_can_say_more(option, frames):
    assert frames in run("report", VERSION_1, option).stdout


def test_the_table_has_the_header_and_the_hottest_first():
    lines = [" ".join(line.split())
             for line in run("report", VERSION_1, "--format=table").stdout.splitlines()]
    assert lines[0].startswith("cpu at 99 Hz, off-cpu on pid 7 for 1.00 s")
    assert lines[1].startswith("11 events, 2 lost (map full: 2)")
    assert lines[4:7] == ["SELF% SELF TOTAL% TOTAL FUNCTION",
                          "93.69% 900,000 96.85% 930,303 new_sync_write (inlined)",
                          "3.15% 30,303 3.15% 30,303 bpf_prog_count [bpf]"]
