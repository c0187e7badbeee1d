"""Names for generated code, from /tmp/perf-PID.map."""
import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.program import background, profile, recording, workload
from support.user_programs import assert_mostly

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
