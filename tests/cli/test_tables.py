"""Rows, halves, units and events that do not add up, in report and diff."""
import os
import subprocess

import pytest

from support.profiles import VERSION_1
from support.program import PROGRAM, TIMEOUT, parse_folded, run
from support.tables import Event, recorded, rows, table

CPU = Event("cpu", "samples", {
    "db;app:main;app:scan+4": 100,
    "db;app:main;app:scan+9;libc:read;kernel:vfs_read+2": 150,
    "web;app:main;libc:read;kernel:vfs_read+2;[spinlock]": 40,
    "web;[lost: maps full]": 10}, hertz=100)
ALLOCATIONS = Event("kmem:kmalloc", "count", {"ls;kernel:getdents": 98, "ls;kernel:open": 2})
SWITCHES = Event("sched:sched_switch", "count", {"ls;kernel:open": 1900})
STRIPPED = Event("cpu", "samples", {"db;pg:0x100+5;pg:0xadd+1": 6, "db;pg:0x100+5;pg:0xadd+7": 3,
                                    "db;pg:0x100+2": 1})


@pytest.fixture(name="save")
def saver(tmp_path):
    def save(*events, **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.pb"
        path.write_bytes(recorded(*events, **options))
        return path
    return save


def on_terminal(*arguments):
    """What both streams show, with single spaces."""
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as out:
        subprocess.run([PROGRAM, *arguments], stdout=out, stderr=out, check=True, timeout=TIMEOUT)
        os.write(terminal, b"\0")
        text = b""
        while not text.endswith(b"\0"):
            text += shown.read(1 << 16)
    return " ".join(text.decode().split())


@pytest.mark.parametrize("option, folded", [
    ("-K", "db 100\ndb;vfs_read 150\nweb;[lost: maps full] 10\nweb;vfs_read;[spinlock] 40\n"),
    ("-U", "db;main;scan 100\ndb;main;scan;read 150\nweb;[lost: maps full] 10\n"
           "web;main;read;[spinlock] 40\n")])
def test_one_half_of_each_stack(save, tmp_path, option, folded):
    whole, half = save(CPU), tmp_path / "half.pb.gz"
    assert run("report", whole, option, "-o", "-", "-o", half).stdout == folded
    assert run("report", half, option).stdout == folded
    assert run("report", option, input=run("report", whole, "-a").stdout).stdout == folded
    assert run("diff", whole, half, option).stderr == ""
    opposite = {"-K": "-U", "-U": "-K"}[option]
    assert "would leave no frames" in run("report", half, opposite, status=1).stderr


def test_a_waker_is_halved_too(save):
    path = save(Event("off-cpu", "microseconds", {
        "a;app:wait;kernel:sleep;[woken by];[timer];app:post;kernel:wake": 5}))
    assert run("report", path, "-K").stdout == "a;sleep;[woken by];[timer];wake 5\n"
    assert run("report", path, "-U").stdout == "a;wait;[woken by];[timer];post 5\n"


def test_focus_sees_the_half_that_is_dropped(save):
    assert run("report", save(CPU), "-K", "--focus", "scan").stdout == "db 100\ndb;vfs_read 150\n"


@pytest.mark.parametrize("options, status, said", [
    (["-K", "-U"], 2, "give one of them"), (["-K"], 1, "--annotate"),
    (["--by", "module"], 1, "has only names"), (["--by", "file"], 2, "not one of"),
    (["--by", "thread", "--format", "svg"], 2, "no output is one"),
    (["--absolute"], 2, "absolute")])
def test_what_cannot_be_done_is_refused(options, status, said):
    assert said in run("report", *options, input="a;b 1\n", status=status).stderr


def test_rows_by_thread_and_module(save):
    path = save(CPU)
    assert rows(table("report", path, "--by", "thread")) == {"db": (250, 250), "web": (50, 50)}
    assert rows(table("report", path, "--by", "module")) == {
        "kernel": (150, 190), "app": (100, 290), "[spinlock]": (40, 40),
        "[lost: maps full]": (10, 10), "libc": (0, 190)}
    of_folded = run("report", "--by", "thread", input="[cpu 1];db;f 3\n[cpu 2];db 1\n").stdout
    assert of_folded.endswith("THREAD\n100.00%      4  100.00%      4  db\n")


def test_rows_change_no_other_output(save, tmp_path):
    path = save(CPU)
    run("report", path, "--by", "offset", "-o", tmp_path / "a.txt", "-o", tmp_path / "a.folded")
    assert (tmp_path / "a.folded").read_text() == run("report", path).stdout


def test_the_offsets_of_the_focused_function_come_first(save):
    lines = table("report", save(CPU), "--by", "offset", "--focus", "^scan$")
    own = lines[lines.index("In the focused functions:"):
                lines.index("In their callees and callers:")]
    assert list(rows(own).items()) == [("scan+0x9 [app]", (0, 150)), ("scan+0x4 [app]", (100, 100))]
    assert sum(own for own, _ in rows(lines).values()) == 250


def test_rows_by_line():
    found = rows(table("report", VERSION_1, "--by", "line", "--focus", "^vfs_write$"))
    assert next(iter(found.items())) == ("vfs_write (read_write.c:683)", (0, 930303))


def test_counted_events_have_a_part_and_a_graph_each(save):
    path = save(SWITCHES, ALLOCATIONS)
    heading = "SELF% SELF TOTAL% TOTAL FUNCTION"
    assert table("report", path)[1:] == [
        "sched:sched_switch: 1,900 events in all", heading, "100.00% 1,900 100.00% 1,900 open",
        "kmem:kmalloc: 100 events in all", heading,
        "98.00% 98 98.00% 98 getdents", "2.00% 2 2.00% 2 open"]
    image = run("report", path, "--format=svg").stdout
    assert "getdents (98 events, 98.00%)" in image and "2,000" not in image
    assert "filtered" not in table("report", path, "-e", "kmem:kmalloc")[1]
    assert table("report", path, "--focus", "open")[1] == "filtered to some of its stacks"


def test_a_share_of_unlike_events_is_not_given_later(save, tmp_path):
    run("report", save(SWITCHES, ALLOCATIONS), "--ignore", "open", "-o", tmp_path / "cut.pb.gz")
    assert table("report", tmp_path / "cut.pb.gz", "-e", "kmem:*")[1] == \
        "filtered to some of its stacks"


def test_times_add_up_beside_an_event_that_does_not(save):
    path = save(Event("cpu", "microseconds", {"a;kernel:f": 1000}), ALLOCATIONS,
                Event("off-cpu", "microseconds", {"a;kernel:g": 3000}))
    assert [line for line in table("report", path) if "in all" in line] == [
        "cpu + off-cpu: 4,000 microseconds in all (4.00 ms)", "kmem:kmalloc: 100 events in all"]


@pytest.mark.parametrize("prefix, unit", [("syscall:", "microseconds"),
                                          ("syscalls:sys_enter_", "count")])
def test_system_calls_add_up_and_have_a_row_each(save, prefix, unit):
    def calls(reads):
        return save(Event(f"{prefix}read", unit, {"a;libc:read;kernel:enter": reads,
                                                  "a;kernel:enter;[ret=-EIO]": 5}),
                    Event(f"{prefix}fsync", unit, {"a;kernel:enter;[still running]": 20, "b": 5}))

    path = calls(70)
    assert list(rows(table("report", path)).items())[:4] == [
        (f"{prefix}read", (70, 75)), (f"{prefix}fsync", (25, 25)), ("[ret=-EIO]", (5, 5)),
        ("enter", (0, 95))]
    assert rows(table("report", path, "-U"))["read [libc]"] == (70, 70)
    assert rows(table("report", path, "--by", "module"))["kernel"] == (70, 95)
    assert "filtered to 25.00% of the weight" in table("report", path, "-e", "*fsync")[1]
    compared = table("diff", path, calls(20))
    assert compared[compared.index("Grew:") + 2] == \
        f"+25.00 25.00% 50.00% +25.00 25.00% 50.00% {prefix}fsync"


@pytest.mark.parametrize("first, second, unit", [
    ("syscalls:sys_enter_read", "syscalls:sys_exit_read", "count"),
    ("syscall:read", "off-cpu", "microseconds"), ("call:vfs_read", "cpu", "microseconds")])
def test_two_views_of_one_call_are_not_added(save, first, second, unit):
    path = save(Event(first, unit, {"a;kernel:f": 7}), Event(second, unit, {"a;kernel:g": 9}))
    assert [line.split()[:2] for line in table("report", path) if "in all" in line] == [
        [f"{first}:", "7"], [f"{second}:", "9"]]


def test_outstanding_memory_belongs_to_the_allocators_caller(save):
    stacks = {"a;kernel:sk_alloc;kernel:kmem_cache_alloc_noprof": 64,
              "a;kernel:seq_open;kernel:kvmalloc_node;kernel:__kmalloc_node": 8}
    found = rows(table("report", save(Event("kmem-live", "bytes", stacks))))
    assert list(found.items())[:2] == [("sk_alloc", (64, 64)), ("seq_open", (8, 8))]


def test_many_events_go_largest_first(save):
    path = save(*(Event(f"e{n}", "count", {f"t;kernel:f{n}": n}) for n in range(9)))
    assert list(rows(table("report", path)).items()) == [
        (f"f{n}", (n, n)) for n in range(8, 0, -1)]
    shown = on_terminal("report", path)
    assert "f5" in shown and "f4" not in shown and "e2: 2 events e1: 1 event" in shown


def test_each_event_is_compared_by_itself(save):
    busier = SWITCHES._replace(stacks={"ls;kernel:open": 3800})
    pair = save(ALLOCATIONS, SWITCHES), save(busier, ALLOCATIONS)
    assert table("diff", *pair).count("No function's share changed.") == 2
    assert "kmem:kmalloc;ls;getdents 98 98\n" in run("diff", *pair).stdout


@pytest.mark.parametrize("unit, weight, exact, scaled", [
    ("samples", 1, "1 sample", "1 sample"), ("count", 6560, "6,560 events", "6,560 events"),
    ("microseconds", 55_800_000, "55,800,000 microseconds", "55.8 s"),
    ("microseconds", 2**62, "4,611,686,018,427,387,904 microseconds", "4,611,686,018,427 s"),
    ("sum_of_bytes_alloc", 202 << 20, "211,812,352 bytes", "202 MiB"),
    ("bytes", 1023, "1,023 bytes", "1.00 KiB"),
    ("sum_of_count", 7, "7 (sum of count)", "7 (sum of count)")])
def test_units(save, unit, weight, exact, scaled):
    path = save(Event("e", unit, {"t;kernel:f": weight}))
    lines = table("report", path)
    assert lines[1].startswith(f"{exact} in all") and rows(lines) == {"f": (weight, weight)}
    assert f"{scaled} in all" in on_terminal("report", path)
    assert f"f ({scaled}, 100.00%)" in run("report", path, "--format=svg").stdout
    assert parse_folded(run("report", path).stdout) == {("t", "f"): weight}


def test_samples_give_cpu_time_and_cores(save):
    path = save(CPU, seconds=2)
    assert table("report", path)[1] == "300 samples in all (3.00 s of CPU time, 1.50 cores)"
    assert "300 samples (3.00 s of CPU time, 1.50 cores)" in \
        run("report", path, "--format=svg").stdout


def cpu(parse, other, hertz=100):
    return Event("cpu", "samples", {"t;kernel:parse": parse, "t;kernel:other": other}, hertz)


def test_an_amount_can_grow_while_its_share_shrinks(save, tmp_path):
    pair = save(cpu(161, 39), seconds=5), save(cpu(267, 233), seconds=5)
    said = run("diff", *pair, "-o", tmp_path / "d.txt", "-o", tmp_path / "d.svg").stderr
    shares, amounts = (tmp_path / "d.txt").read_text(), table("diff", *pair, "--absolute")
    for text in (said, shares, (tmp_path / "d.svg").read_text(), on_terminal("diff", *pair)):
        assert "the total grew by 150.0%" in text
    assert "parse" in shares.partition("Shrank:")[2]
    assert amounts[-2:] == ["+194 39 233 +194 39 233 other", "+106 161 267 +106 161 267 parse"]
    assert "Shrank:" not in amounts
    box = run("diff", *pair, "--absolute", "--format=svg").stdout.partition("<title>parse")[2]
    red, _, blue = bytes.fromhex(box.partition('fill="#')[2][:6])
    assert red > blue + 20


@pytest.mark.parametrize("before, seconds, folded", [
    (cpu(100, 50), 5, "t;other 100 100\nt;parse 200 300\n"),
    (cpu(100, 50), 0, "t;other 50 100\nt;parse 100 300\n"),
    (cpu(1000, 500, hertz=1000), 5, "t;other 1000000 1000000\nt;parse 2000000 3000000\n")])
def test_amounts_are_scaled_by_duration_and_rate(save, before, seconds, folded):
    pair = save(before, seconds=seconds), save(cpu(300, 100), seconds=10)
    assert run("diff", *pair, "--absolute").stdout == folded
    assert ("grew by 166.7%, and per second it grew by 33.3%" in "".join(table("diff", *pair))) == \
        bool(seconds)


def test_unnamed_functions_are_apart_only_in_tables(save, tmp_path):
    again = tmp_path / "again.pb.gz"
    assert run("report", save(STRIPPED), "-o", again, "-o", "-").stdout == \
        "db;[pg] 1\ndb;[pg];[pg] 9\n"
    assert rows(table("report", again)) == {"[pg]@0xadd": (9, 9), "[pg]@0x100": (1, 10)}
    assert "symbols are missing from /bin/pg: install" in on_terminal("report", again)
    assert list(rows(table("report", again, "--by=offset", "--focus", "[pg]@0xadd"))) == [
        "[pg]@0xadd+0x1", "[pg]@0xadd+0x7", "[pg]@0x100+0x5"]
    assert run("report", again, "--focus", "add").stdout == ""


@pytest.mark.parametrize("build_id, name", [("ab", "[pg]@0x100"), ("cd", "[pg]")])
def test_unnamed_functions_are_compared_only_within_one_build(save, build_id, name):
    after = STRIPPED._replace(stacks={**STRIPPED.stacks, "db;pg:0x100+2": 5})
    lines = table("diff", save(STRIPPED), save(after, build_id=build_id), "--absolute")
    assert lines[-1].endswith(f" 14 {name}")


def test_outstanding_memory_is_not_scaled_by_duration(save):
    memory = Event("kmem-live", "bytes", {"db;kernel:alloc_inode": 4096}, is_level=True)
    lines = table("diff", save(memory, seconds=10), save(memory, seconds=60), "--absolute")
    assert lines[-2].endswith("as they stood at the end of each profile; the total stayed the same")
    assert lines[-1] == "No function's amount changed."
