"""Names for generated code, from /tmp/perf-PID.map."""
import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.program import TIMEOUT, background, profile, recording, workload
from support.user_programs import assert_mostly, overflow_ring, pinned

NOBODY = 65534
SCRIPT = """
function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
function drive() { while (process.cpuUsage().user < 600000) fibonacci(25); }
drive();
"""


class FakeJit:
    def __init__(self, process):
        self.process = process
        self.range = process.stdout.readline().strip()
        self.map = Path(f"/tmp/perf-{process.pid}.map")

    def announce(self, name):
        with self.map.open("a") as symbols:
            symbols.write(f"{self.range} {name}\n")

    def run(self):
        print(file=self.process.stdin, flush=True)
        self.process.stdout.readline()

    def profile(self):
        with recording("-U", "-a", "-F", 999, "-p", self.process.pid) as running:
            self.run()
            return running.stop()


@pytest.fixture
def jit():
    with background(workload("fake_jit"), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    text=True) as process, contextlib.ExitStack() as cleanup:
        fake = FakeJit(process)
        fake.map.unlink(missing_ok=True)
        cleanup.callback(fake.map.unlink, missing_ok=True)
        yield fake


@pytest.mark.parametrize("unwinder", ["fp", "dwarf"])
def test_node_in_a_container_that_has_ended(unwinder):
    """Its map is /tmp/perf-1.map, on a file system that ends with it."""
    result = profile("-U", "-a", "-F", 499, "--user-unwinder", unwinder, "--",
                     "unshare", "--mount", "--pid", "--fork", "sh", "-ec",
                     'mount -t tmpfs none /tmp; cd /tmp; exec "$@"', "sh",
                     shutil.which("node"), "--perf-basic-prof", "-e", SCRIPT)
    compiled = {stack: count for stack, count in result.stacks.items()
                if "fibonacci" in stack[-1] and stack[-1].endswith("_[j]")}
    assert sum(compiled.values()) >= 0.4 * result.total, result.stacks
    whole = sum(count for stack, count in compiled.items() if "node::Start" in stack)
    assert whole >= 0.8 * sum(compiled.values()), compiled


def test_a_later_entry_wins(jit):
    jit.announce("freed")
    jit.announce("a name with spaces")
    assert_mostly(jit.profile(), "a name with spaces_[j]")


def test_a_map_that_appears_and_grows_during_the_run(jit):
    with recording("-U", "-F", 999, "--user-unwinder", "dwarf", "-p", jit.process.pid) as running:
        jit.map.write_text("1000 10 elsewhere\n")
        jit.announce("late")
        jit.run()
        assert_mostly(running.stop(), "late")


def give_away(path):
    os.chown(path, NOBODY, NOBODY)


def backdate(path):
    os.utime(path, (1, 1))


@pytest.mark.parametrize("spoil", [give_away, backdate])
def test_another_users_or_an_earlier_process_map_is_refused(jit, spoil):
    jit.announce("wrong")
    spoil(jit.map)
    assert_mostly(jit.profile(), "[anonymous]_[j]")


def test_a_symbolic_link_is_refused(jit, tmp_path):
    (tmp_path / "target").write_text(f"{jit.range} wrong\n")
    jit.map.symlink_to(tmp_path / "target")
    assert_mostly(jit.profile(), "[anonymous]_[j]")


@contextlib.contextmanager
def stepping(steps, before=":"):
    """The workload jit_steps, at its first wait. `before` runs first, with $map set."""
    script = f'map=/tmp/perf-$$.map; rm -f $map; {before}; exec "$@"'
    with background(*pinned(), "sh", "-c", script, "sh", workload("jit_steps"), *steps.split(),
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)


def finish(process, running):
    """Gives the names that the generated code had, by thread name, and what was said."""
    process.stdin.close()
    assert process.wait(TIMEOUT) == 0
    result, names = running.stop(), {}
    print(result.stacks, result.stderr)  # pytest shows this if the test fails
    for stack in result.stacks:
        if stack[-1].endswith("_[j]"):
            names.setdefault(stack[0], set()).add(stack[-1].removesuffix("_[j]"))
    return names, result.stderr


def recording_of(process):
    return recording("-U", "-a", "-F", 999, "-p", process.pid)


@pytest.mark.parametrize("steps, expected", [
    ("", "[anonymous]"), ("other", "[anonymous]"), ("sleep:300 other", "[anonymous]"),
    ("sleep:300 a:new", "new"), ("sleep:300 w:new", "new")])
def test_a_map_from_before_an_exec_names_only_the_old_program(steps, expected):
    with stepping(f"w:old wait run:first exec {steps} run:second") as process, \
            recording_of(process) as running:
        names, _ = finish(process, running)
    assert names["second"] == {expected}
    # A line written right at the exec may be either program's, and may displace any other.
    assert names["first"] == {"old"} or (steps == "other" and "[anonymous]" in names["first"])


def test_a_map_rewritten_after_an_exec_does_not_name_the_old_program():
    with stepping("w:old wait run:first exec w:new wait") as process, \
            recording_of(process) as running:
        running.process.send_signal(signal.SIGSTOP)
        process.stdin.write(b"\n")
        process.stdout.readline()
        running.process.send_signal(signal.SIGCONT)
        assert finish(process, running)[0] == {"first": {"[anonymous]"}}


@pytest.mark.parametrize("between, expected", [("exec other", "[anonymous]"), ("", "old")])
def test_a_map_outlives_lost_records_only_if_the_program_does(between, expected):
    with stepping(f"w:old wait {between} wait run:after") as process, \
            recording_of(process) as running:
        running.process.send_signal(signal.SIGSTOP)
        overflow_ring()
        process.stdin.write(b"\n")
        process.stdout.readline()
        running.process.send_signal(signal.SIGCONT)
        running.wait_for("fell behind")
        running.wait_until_idle()
        assert finish(process, running)[0] == {"after": {expected}}


@pytest.mark.parametrize("mode, expected", [("a", "[anonymous]"), ("w", "own")])
def test_a_map_that_an_earlier_process_began(tmp_path, mode, expected):
    """A runtime that appends keeps the old lines. One that has emptied the file does not."""
    old = tmp_path / "old.map"
    old.write_text("30000000 100 stale\n")
    time.sleep(0.05)
    write = {"a": 'exec 3>>$map; echo "1000 10 own" >&3',
             "w": 'exec 3>$map; echo "30000000 100 own" >&3'}[mode]
    with stepping("wait run:now", before=f"mv {old} $map; {write}") as process, \
            recording_of(process) as running:
        names, said = finish(process, running)
    assert names == {"now": {expected}}
    assert ("is older than" in said) == (mode == "a")


def bytes_read(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split()[1])


def test_a_huge_map_is_read_a_part_at_a_time_and_gives_no_name_meanwhile(jit):
    """Each byte of a sparse file is cheap, so this one is nearly as large as may be."""
    size = 4 * 2**30 - 2**20
    jit.announce("displaced")
    os.truncate(jit.map, size)
    jit.announce("")
    jit.announce("last")
    with recording("-U", "-F", 999, "-p", jit.process.pid) as running:
        jit.run()
        running.wait_for("too large to read at once")
        assert bytes_read(running.process.pid) < size
        assert_mostly(running.stop(), "[anonymous]")
