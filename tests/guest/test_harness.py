"""The guests are what the other tests take them for."""
import random

import pytest


def test_runs_its_kernel_on_two_cpus_without_tracefs(guest):
    assert guest.run("uname -rm; nproc").stdout.split() == [
        guest.kernel.release(), guest.kernel.machine.uname or guest.kernel.machine.cpu, "2"]
    assert "tracefs" not in guest.run("cat /proc/mounts").stdout
    assert guest.run("kprobe-prof --version").stdout.startswith("kprobe-prof ")


@pytest.mark.guests("s390x-6.1")
def test_bytes_and_status_come_back_unchanged(guest):
    data = random.Random(1).randbytes(1 << 20)
    done = guest.run("cat; echo why >&2; exit 7", stdin=data, text=False, status=7)
    assert (done.stdout, done.stderr) == (data, "why\n")


@pytest.mark.guests("x86_64-6.12")
def test_a_script_that_hangs_is_ended_with_its_children(guest):
    with pytest.raises(TimeoutError):
        guest.run("sleep 1234 & sleep 1234", timeout=0.2)
    guest.run("while ps | grep -q 'sleep 123[4]'; do sleep 0.1; done")
