"""-e lock-wait, against waits whose length or lock is known."""
import pytest

from support.durations import durations_by

pytestmark = [pytest.mark.guests("x86_64", "aarch64"), pytest.mark.timed]
ROUNDS = 3


def held_mutex(guest, *options, script=f"hold_mutex {ROUNDS} 300"):
    """The profile, the row of the waiter's stack, and the waits as the waiter measured them."""
    result = guest.profile("-K", "-e", "lock-wait", "-o", "waits.txt", *options, "--",
                           "sh", "-c", f"exec >measured; {script}")
    table = guest.get("waits.txt").decode()
    (row,) = (row for stack, row in durations_by("stack", table).items()
              if "pipe_ioctl" in stack and stack.endswith(("[mutex]", "[rt-mutex]")))
    return result, row, [*map(int, guest.get("measured").split())]


def test_a_held_mutex_gives_its_time_once_for_each_wait(guest):
    result, row, measured = held_mutex(guest)
    assert row.hits == ROUNDS and result.lost == 0
    assert row.time == pytest.approx(sum(measured), rel=0.1)
    assert row.longest == pytest.approx(max(measured), rel=0.1)


def test_the_waker_is_the_holder(guest):
    result, row, _ = held_mutex(guest, "-e", "off-cpu", "--wakers")
    blamed = result.under("waiter", "pipe_ioctl", "[woken by]", "holder", "splice_file_to_pipe")
    assert blamed == pytest.approx(row.time, rel=0.1)


def test_slower_keeps_the_long_waits(guest):
    _, row, measured = held_mutex(guest, "--slower", "700ms",
                                  script="hold_mutex 2 1; hold_mutex 1 1000")
    assert row.hits == sum(wait > 700_000 for wait in measured)


def test_a_wait_that_outlasts_the_run_is_one_hit(guest):
    with guest.recording("-K", "-e", "lock-wait", "--comm", "waiter", "-o", "open.txt") as running:
        with guest.background("exec hold_mutex 1 600000") as job:
            guest.run(f"until grep -q pipe_ioctl /proc/{job.pid}/task/*/stack; do sleep 0.05; done;"
                      "sleep 0.5")
            result = running.stop()
    row = durations_by("function", guest.get("open.txt").decode())["pipe_ioctl"]
    assert result.under("pipe_ioctl") >= 500_000 and row.longest >= 500_000
    assert result.under("pipe_ioctl") == pytest.approx(row.time, abs=5)


def contended(guest, script):
    """The leaves of four shells that run the script at once, each with its own $i."""
    result = guest.profile("-K", "-e", "lock-wait", "--", "sh", "-c",
                           f"for i in 1 2 3 4; do ({script}) & done; wait")
    return {stack[-1].strip("[]").split()[-1] for stack in result.stacks}


def test_a_global_lock_and_a_directorys_have_their_names(guest):
    guest.run("mkdir /locks; mount -t cgroup2 none /locks; cd /locks; mkdir 1 2 3 4")
    try:
        names = contended(guest, "mkdir $(seq 50 | sed s,^,/locks/$i/,); "
                          "rmdir /locks/$i/[0-9]*; "
                          "for j in $(seq 500); do : >/tmp/file$i$j; done; rm /tmp/file$i*")
    finally:
        guest.run("rmdir /locks/[1-4]; umount /locks; rmdir /locks")
    assert {"cgroup_mutex", "i_rwsem"} <= names
