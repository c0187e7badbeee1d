"""An address that comes to hold other code, in any way, never keeps the old code's name."""
import subprocess

import pytest

from support.program import TIMEOUT, background, profile, recording, workload
from support.user_programs import CODE_CHANGES, assert_runs_only, build

NOT_ALLOWED = 77


@pytest.mark.parametrize("way, leaf", {**CODE_CHANGES, "remap-pages": "spin"}.items())
def test_a_change_during_the_run(way, leaf):
    assert_runs_only(profile("-U", "-F", 999, "--", workload("change_code"), way,
                             stdin=subprocess.DEVNULL), leaf)


@pytest.mark.parametrize("target", ["pid", "comm"])
@pytest.mark.parametrize("way", ["sharer-maps", "sharer-execs"])
def test_memory_that_was_shared_before_the_run(way, target):
    with background(workload("change_code"), way, stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        chosen = ("-p", process.pid) if target == "pid" else ("--comm", "looping")
        with recording("-U", "-F", 999, *chosen) as running:
            process.stdin.close()
            assert process.wait(TIMEOUT) == 0
            assert_runs_only(running.stop(), "spin")


def test_a_moved_vdso():
    command = [workload("change_code"), "move-vdso"]
    if subprocess.run(command, input=b"", check=False).returncode == NOT_ALLOWED:
        pytest.skip("this kernel seals the vDSO, so it cannot move")
    result = profile("-U", "-F", 999, "--", *command, stdin=subprocess.DEVNULL)
    in_vdso = sum(count for stack, count in result.stacks.items()
                  if stack[-1] in ("time", "__vdso_time", "[vdso]"))
    assert in_vdso > 0.3 * result.total and not result.under("decoy"), result.stacks


def test_a_wait_keeps_the_names_of_when_it_began(tmp_path):
    source = "user/wait_in_plugin.c"
    libraries = [build(tmp_path / f"{name}.so", "-shared", "-fPIC", f"-DCALLER={name}",
                       source=source) for name in ("first", "other")]
    # Long enough for the history of its first second to be dropped.
    result = profile("-U", "-e", "off-cpu", "--", build(tmp_path / "main", source=source),
                     *libraries, 6)
    assert result.under("first") > 6_000_000 and not result.under("other"), result.stacks
