"""--interval: a profile for each window."""
import json
import os
import signal
import subprocess
import time

import pytest

from support.program import PROGRAM, background, parse_folded, run, workload

pytestmark = pytest.mark.timed

GETPPID = ("-K", "-e", "syscalls:sys_enter_getppid")
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def total_of(paths):
    return sum(sum(parse_folded(path.read_text()).values()) for path in paths)


def read_until(stream, text):
    assert any(text in line for line in stream), f"never said '{text}'"


def test_8000000_calls_add_up_across_windows(tmp_path):
    run(*GETPPID, "--interval", 1, "-o", "w-%H%M%S.folded", "--stats", "w-%H%M%S.json", "--",
        "sh", "-c", "for i in 1 2 3 4; do $0 2000000; sleep 0.4; done", workload("getppid"),
        cwd=tmp_path)
    windows = [parse_folded(path.read_text()) for path in tmp_path.glob("*.folded")]
    assert len(windows) >= 2
    assert sum(count for stacks in windows for stack, count in stacks.items()
               if stack[0] == "getppid") == 8_000_000
    for path in tmp_path.glob("*.json"):
        stats = json.loads(path.read_text())
        assert stats["seen"] == stats["recorded"] == total_of([path.with_suffix(".folded")])


def test_windows_that_share_a_name_all_survive(tmp_path):
    run(*GETPPID, "--interval", "100ms", "-o", "%Y.folded", "--stats", "run.json", "--",
        workload("getppid"), 1_000_000, cwd=tmp_path)
    assert len(list(tmp_path.glob("*~2.folded"))) == 1
    assert total_of(tmp_path.glob("*.folded")) == 1_000_000
    assert json.loads((tmp_path / "run.json").read_text())["recorded"] == 1_000_000


def test_a_long_sleep_is_shared_out_between_windows(tmp_path):
    run("-e", "off-cpu", "-K", "--state", "S", "--interval", "250ms", "-o", "%s.folded", "--",
        "sleep", 1, cwd=tmp_path)
    assert sum(total_of([path]) > 100_000 for path in tmp_path.iterdir()) >= 2
    assert 950_000 < total_of(tmp_path.iterdir()) < 1_050_000


def test_keep_removes_only_the_oldest_of_its_own_kind(tmp_path):
    strangers = ["cpu-notes.folded", "cpu-2001.folded", "cpu-20010101-060000-070000.folded",
                 "cpu-20010101-000000.folded.bak"]
    for name in [*strangers, "cpu-20010101-000000.folded", "cpu-20010101-000000~2.folded"]:
        (tmp_path / name).write_text("a 1\n")
    run("-K", "-d", 1, "--interval", "100ms", "--keep", 2, "-o", "cpu-%Y%m%d-%H%M%S.folded",
        cwd=tmp_path)
    ours = {path.name for path in tmp_path.iterdir()} - set(strangers)
    assert len(ours) == 2 and not any(name.startswith("cpu-2001") for name in ours)
    assert all((tmp_path / name).exists() for name in strangers)


def test_a_closed_pipe_ends_the_run_quietly():
    with background(workload("read_urandom"), 60) as reader, \
            background(PROGRAM, "-K", "-F", 999, "-p", reader.pid, "--interval", "100ms",
                       **PIPES) as profiler:
        assert profiler.stdout.readline()
        profiler.stdout.close()
        assert "cannot write" not in profiler.stderr.read()
        assert profiler.wait() == 141


def test_ten_seconds_of_sigstop_lose_nothing_silently(tmp_path):
    name = f"calls-{os.getpid()}"
    with background(PROGRAM, "-e", GETPPID[2], "--comm", name, "--map-size", "16k",
                    "--interval", 1, "-o", "%s.folded", "--stats", "run.json", cwd=tmp_path,
                    **PIPES) as profiler:
        read_until(profiler.stderr, "profiling")
        profiler.send_signal(signal.SIGSTOP)
        subprocess.run([workload("getppid"), "5000", name], check=True)
        (tmp_path / name).symlink_to(workload("recurse"))
        subprocess.run([tmp_path / name, "100"], check=True)
        time.sleep(10)
        profiler.send_signal(signal.SIGCONT)
        read_until(profiler.stderr, "raise --map-size")
        profiler.terminate()
        assert profiler.wait() == 0
    stats = json.loads((tmp_path / "run.json").read_text())
    assert stats["seen"] == stats["recorded"] + stats["lost"]["maps full"] == 5100
    assert total_of(tmp_path.glob("*.folded")) == 5100
    assert len(list(tmp_path.glob("*.folded"))) < 5


def test_a_full_disk_damages_nothing_and_the_run_goes_on(tmp_path):
    script = """
        mount -t tmpfs -o size=1m tmpfs disk
        "$0" -K -F 999 --interval 200ms -o disk/%s.folded -- "$1" 60 2>log &
        wait_for() { until grep -q "$1" log; do sleep 0.05; done; }
        wait_for wrote
        until grep -q 'No space left' log; do cat /dev/zero >>disk/filler 2>&- || sleep 0.05; done
        cp -r disk while-full
        before=$(grep -c wrote log)
        rm disk/filler
        until [ "$(grep -c wrote log)" -gt "$before" ]; do sleep 0.05; done
        kill $!
        wait $! || echo $? >status
        cp -r disk after
    """
    (tmp_path / "disk").mkdir()
    (tmp_path / "log").touch()
    subprocess.run(["unshare", "--mount", "sh", "-ec", script, PROGRAM, workload("read_urandom")],
                   cwd=tmp_path, check=True, timeout=60)
    log = (tmp_path / "log").read_text()
    assert (tmp_path / "status").read_text() == "1\n"
    assert "events are not in it" in log and "windows could not be written" in log
    assert len(list((tmp_path / "after").iterdir())) == log.count("; wrote ")
    earlier = list((tmp_path / "while-full").glob("*.folded"))
    assert total_of(earlier) > 0
    for path in earlier:
        assert path.read_bytes() == (tmp_path / "after" / path.name).read_bytes()
