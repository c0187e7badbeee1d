"""--children, and what --pid says without it."""
import subprocess

from support.program import background, profile, recording, run, workload

CALLS = ("-K", "-e", "syscalls:sys_enter_getppid", "--comm", "getppid")
GETPPID = workload("getppid")


def test_descendants_present_and_future_and_no_others():
    # The grandchild is there before the run. Each starts another process when it is told to.
    script = f"sh -c 'sh -c \"echo; read x; {GETPPID} 100; :\"; :'; {GETPPID} 20; echo; read x"
    with background("sh", "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        with recording(*CALLS, "-p", parent.pid, "--children") as running:
            subprocess.run([GETPPID, "3"], check=True)
            parent.stdin.write(b"\n")
            parent.stdin.flush()
            parent.stdout.readline()
            assert running.stop().total == 120


def test_a_child_that_is_asleep_has_its_user_frames():
    with background("sh", "-c", f"{workload('cond_waits')} 0 0 linger; :",
                    stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        result = profile("-e", "off-cpu", "--user-unwinder", "dwarf", "-p", parent.pid,
                         "--children", "-d", 0.3)
    assert result.under("cond_waits", "main", "wait_for_ever") > 200_000


def test_a_parent_that_only_waits_says_that_its_children_ran():
    with background("sh", "-c", f"{workload('read_urandom')} 60; :") as busy, \
            background("sh", "-c", "sleep 60; :") as idle:
        assert "add --children" in profile("-K", "-p", busy.pid, "-d", 0.5).stderr
        assert "--children" not in profile("-K", "-p", idle.pid, "-d", 0.2).stderr
        followed = profile("-K", "-p", busy.pid, "--children", "-d", 0.5)
    assert followed.under("read_urandom") > 0 and "--children" not in followed.stderr


def test_it_needs_a_pid():
    assert "--children needs --pid" in run("--children", "-d", 1, status=2).stderr
