"""Collecting on other kernels, and what needs a kernel of one's own to change."""
import pytest

pytestmark = pytest.mark.timed

WITH_BTF = pytest.mark.guests("x86_64-6.1", "x86_64-6.12", "arm64-6.12")
ONE_KERNEL = pytest.mark.guests("x86_64-6.12")
GETPPID = ("-K", "-e", "syscalls:sys_enter_getppid")
ONLINE = "/sys/devices/system/cpu/cpu1/online"
TRACER = ("bpf_", "__bpf", "___bpf", "perf_", "__traceiter", "trace_call", "[unknown")


def test_cpu_and_tracepoints(guest):
    result = guest.profile(*GETPPID, "-e", "cpu", "-e", "kmem:kmem_cache_alloc", "--", "sh", "-c",
                           "getppid 2000; read_urandom 0.5")
    assert result.under(GETPPID[2], "getppid") == 2000
    assert result.under("cpu", "read_urandom", "vfs_read") > 10
    assert result.under("kmem:kmem_cache_alloc", "vm_mmap_pgoff") > 0
    for stack in result.stacks:
        assert stack[0] == "cpu" or not any(frame.startswith(TRACER) for frame in stack), stack


@WITH_BTF
def test_off_cpu(guest):
    with guest.background("exec sleep 600") as sleeper:
        guest.run(f"until grep -q nanosleep /proc/{sleeper.pid}/stack; do sleep 0.05; done")
        result = guest.profile("-e", "off-cpu", "--split", "pid", "-p", sleeper.pid, "--",
                               "sleep", 1)
    asleep = ("do_nanosleep", "__schedule")
    early = result.under(f"sleep-{sleeper.pid}", *asleep)
    assert early > 950_000
    assert 950_000 < result.under(*asleep) - early < 1_200_000


@pytest.mark.guests("s390x-6.1")
def test_off_cpu_says_that_it_needs_btf(guest):
    assert "needs a kernel with BTF" in guest.run("kprobe-prof -e off-cpu", status=1).stderr


@pytest.mark.guests("x86_64-6.1", "s390x-6.1")
def test_cgroup_filter_takes_descendants(guest):
    guest.run("mkdir -p /cgroup; mount -t cgroup2 none /cgroup; mkdir -p /cgroup/a/b /cgroup/c")
    try:
        with guest.recording(*GETPPID, "--cgroup", "/a", "--split", "cgroup") as running:
            for group, calls in (("a", 100), ("a/b", 20), ("c", 3)):
                guest.run(f"echo $$ >/cgroup/{group}/cgroup.procs; getppid {calls}")
            result = running.stop()
    finally:
        guest.run("rmdir /cgroup/a/b /cgroup/a /cgroup/c; umount /cgroup")
    assert result.under("getppid") == 120
    assert result.under("[cgroup /a/b]", "getppid") == 20


@pytest.mark.guests("s390x-6.1")
def test_a_pid_namespace_without_btf(guest):
    done = guest.run(f"unshare -pf --mount-proc kprobe-prof {' '.join(GETPPID)} --split pid -- "
                     "getppid 9")
    assert done.stdout == "getppid-2 9\n"


@pytest.mark.guests("x86_64-6.1", "arm64-6.12")
def test_a_cpu_that_comes_online_is_sampled(guest):
    guest.run(f"echo 0 >{ONLINE}")
    try:
        with guest.recording("-K", "--split", "cpu") as running:
            for name in ("first", "second"):
                guest.run(f"""
                    echo 0 >{ONLINE}; echo 1 >{ONLINE}
                    cd /proc/{running.job.pid}
                    until grep -q sleeping status && grep -q poll stack; do sleep 0.05; done
                    cd /tmp
                    ln -sf $(which read_urandom) {name}; taskset 2 ./{name} 0.5""")
            result = running.stop()
    finally:
        guest.run(f"echo 1 >{ONLINE}")
    assert result.under("[cpu 1]", "first", "vfs_read") > 10
    assert result.under("[cpu 1]", "second", "vfs_read") > 10


@pytest.mark.guests("arm64-6.12")
def test_sparse_cpus(guest):
    first = ONLINE.replace("cpu1", "cpu0")
    guest.run(f"echo 0 >{first}")
    try:
        result = guest.profile("-K", "--split", "cpu", "--", "read_urandom", 0.4)
    finally:
        guest.run(f"echo 1 >{first}")
    assert result.under("[cpu 1]", "vfs_read") > 10


@ONE_KERNEL
def test_an_idle_cpu_shows_its_softirqs_and_its_idleness_on_request(guest):
    steering = "/sys/class/net/lo/queues/rx-0/rps_cpus"
    guest.run(f"echo 2 >{steering}")
    try:
        with guest.background("exec taskset 1 ping -q -A -s 30000 127.0.0.1"):
            work = guest.profile("-K", "-F", 499, "-C", 1, "-d", 2)
    finally:
        guest.run(f"echo 0 >{steering}")
    if "real-time" in guest.kernel.properties:  # it does that work in a thread
        assert work.under("backlog_napi/1", "process_backlog") > 0
    else:
        assert work.under("swapper/1", "net_rx_action") > 0
    assert not any(stack[-1].endswith("safe_halt") for stack in work.stacks)
    idle = guest.profile("-K", "--idle", "-d", 0.5)
    assert any(stack[-1].endswith("safe_halt") for stack in idle.stacks)


@ONE_KERNEL
def test_ticks_that_land_in_a_tracing_program_are_counted_as_lost(guest):
    result = guest.profile(*GETPPID, "-e", "cpu", "-F", 499, "--kernel-unwinder", "kernel", "--",
                           "getppid", 20000)
    assert result.under(GETPPID[2]) == 20000
    assert result.under("cpu", "[lost: dropped by kernel]") == result.lost > 0
