"""--split container, on real cgroups that are laid out as each runtime lays them out."""
import contextlib
import hashlib
import signal

import pytest

from support.pprof import Pprof

ONE_KERNEL = pytest.mark.guests("x86_64-6.1", exactly=True)
GETPPID = ("-K", "-e", "syscalls:sys_enter_getppid", "--comm", "getppid")
POD = "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1f_2e.slice"
# A path, with @ for the ID; its name in the node's list, if any; and whether it is a container.
LAYOUTS = [
    (f"{POD}/cri-containerd-@.scope", "web-7d4b9-x2k_shop_nginx-proxy", True),
    ("kubepods/besteffort/pod1f-2e/@", "etcd.node-1_kube-system_etcd", True),
    ("system.slice/containerd.service/kubepods-pod1f.slice:cri-containerd:@", "a_b_c", True),
    (f"{POD}/crio-@.scope/container", "db-0_shop_postgres", True),
    (f"{POD}/crio-conmon-@.scope", "db-1_shop_postgres", False),
    (f"{POD}/cri-containerd-@.scope", None, True),
    ("system.slice/docker-@.scope", None, True),
    ("docker/@/init.scope", None, True),
    (f"docker/{'f' * 64}/kubepods/@", "inner_kind_app", True),
    ("machine.slice/libpod-@.scope/container", None, True),
    ("machine.slice/libpod-conmon-@.scope", None, False),
    ("system.slice/backup-@.service", None, False)]


@contextlib.contextmanager
def hierarchy(guest):
    guest.run("mkdir -p /cgroup /var/log/containers; mount -t cgroup2 none /cgroup")
    try:
        yield
    finally:
        guest.run("find /cgroup -mindepth 1 -depth -type d -exec rmdir {} ';'; umount /cgroup; "
                  "rm -rf /var/log/containers containers.pb.gz")


def start(path, listed, number):
    """The script that makes the container, the one that works in it, and its expected name."""
    container_id = hashlib.sha256(bytes([number])).hexdigest()
    folder = "/cgroup/" + path.replace("@", container_id)
    link = f"ln -s /gone /var/log/containers/{listed}-{container_id}.log" if listed else ":"
    name = "{1}/{0}/{2}".format(*listed.split("_")) if listed else container_id[:12]
    return (f"mkdir -p {folder}; {link}",
            f"sh -c 'echo $$ >{folder}/cgroup.procs; exec getppid {number}'", name)


@ONE_KERNEL
def test_each_runtimes_containers_are_named(guest):
    expected, scripts = {}, []
    for calls, (path, listed, is_container) in enumerate(LAYOUTS, start=1):
        make, work, name = start(path, listed, calls)
        scripts += [make, work]
        key = name if is_container else None
        expected[key] = expected.get(key, 0) + calls
    with hierarchy(guest):
        with guest.recording(*GETPPID, "--split", "container", "-o", "containers.pb.gz") as running:
            guest.run("; ".join(scripts))
            profile = running.stop()
        samples = Pprof(guest.get("containers.pb.gz")).samples
        reported = guest.run("kprobe-prof report containers.pb.gz --focus '^shop/db'").stdout
    for name, calls in expected.items():
        assert calls == sum(count for stack, count in profile.stacks.items()
                            if stack[0] == (f"[container {name}]" if name else "getppid"))
        assert calls == sum(one.values[0] for one in samples if one.labels.get("container") == name)
    assert {(one.labels["namespace"], one.labels["pod"], one.labels["container_name"])
            for one in samples if one.values == [1]} == {("shop", "web-7d4b9-x2k", "nginx-proxy")}
    assert reported.startswith("[container shop/db-0/postgres];getppid")


@ONE_KERNEL
def test_a_container_that_ends_keeps_its_name_and_one_never_seen_is_unknown(guest):
    old, brief = start("old/@", "job_batch_old", 1), start("brief/@", "job_batch_brief", 2)
    with hierarchy(guest):
        guest.run(old[0])
        with guest.recording(*GETPPID, "--split", "container") as running:
            running.job.send_signal(signal.SIGSTOP)
            guest.run(f"{old[1]}; {brief[0]}; {brief[1]}; rm /var/log/containers/*; "
                      "rmdir /cgroup/old/*/ /cgroup/brief/*/")
            running.job.send_signal(signal.SIGCONT)
            profile = running.stop()
    assert profile.under("[container batch/job/old]") == 1
    assert profile.under("[container unknown]") == 2


@ONE_KERNEL
def test_version_1_is_given_as_the_reason(guest):
    guest.run("mkdir -p /v1; mount -t cgroup -o none,name=old none /v1; mkdir /v1/web")
    try:
        assert "version 2" in guest.run("kprobe-prof -d 1 --split container", status=1).stderr
        for context in (contextlib.nullcontext(), hierarchy(guest)):
            with context:
                for path in ("/v1/web", "/web"):
                    assert f"'{path}' is a version 1 cgroup" in guest.run(
                        f"kprobe-prof -d 1 --cgroup {path}", status=1).stderr
    finally:
        guest.run("rmdir /v1/web; umount /v1")
