"""uprobe: and usdt: with other registers, verifiers and ways of attaching."""
import pytest

from support.probed import DESCENTS, ORDER_FIELDS, from_frame, orders


def probed_in(guest):
    return guest.run("which probed").stdout.strip()


@pytest.mark.guests("powerpc64le")
def test_usdt_is_only_counted_where_libbpf_reads_no_arguments(guest):
    path = probed_in(guest)
    result = guest.profile("-e", f"uprobe:{path}:take_order", *ORDER_FIELDS, "--where",
                           'arg0 != "" && arg2 > 2', "--", "probed", 20)
    assert from_frame(result, "shop") == orders(20)
    probe = f"usdt:{path}:order__placed"
    assert guest.profile("-e", probe, "--", "probed", 20).total == sum(orders(20).values())
    assert "libbpf cannot read the arguments" in guest.run(
        f"kprobe-prof -e {probe} --split arg0 -- true", status=1).stderr


@pytest.mark.guests("x86_64", "aarch64", "s390x")
def test_stacks_and_arguments(guest):
    path = probed_in(guest)
    result = guest.profile("-e", f"uprobe:{path}:take_order", "-e", f"usdt:{path}:order__placed",
                           *ORDER_FIELDS, "--where", 'arg0 != "" && arg2 > 2', "--", "probed", 20)
    assert from_frame(result, "shop") == orders(2 * 20)


@pytest.mark.guests("x86_64-6.1", "x86_64-6.12", "arm64-6.12")
def test_a_recursion_has_every_caller_once(guest):
    result = guest.profile("-e", f"uprobe:{probed_in(guest)}:descend", "--", "probed")
    assert from_frame(result, "main") == DESCENTS


@pytest.mark.guests("x86_64-6.1")
def test_an_untouched_constant_of_a_program_in_a_cgroup(guest):
    guest.run("cd /tmp; mkdir root groups; mount -t cgroup2 none groups; mkdir groups/shop; "
              "cp $(which probed) root/shop; mkfifo go")
    with guest.background("echo $$ > /tmp/groups/shop/cgroup.procs; "
                          "exec chroot /tmp/root /shop 1 wait <> /tmp/go") as job:
        job.wait_for("ready")
        with guest.recording("-e", "usdt:/shop:untouched", "--split", "arg0:string", "--cgroup",
                             "/shop") as running:
            guest.run("echo > /tmp/go")
            job.wait()
            result = running.stop()
    guest.run("cd /tmp; rmdir groups/shop; umount groups; rm -r root go groups")
    assert from_frame(result, "main") == {"main;[arg0=far]": 1}


@pytest.mark.guests("preempts")
def test_threads_that_preempt_each_other_in_the_probe(guest):
    path, count, threads = probed_in(guest), 1000, 8
    result = guest.profile("-e", f"uprobe:{path}:take_order", "-e", f"usdt:{path}:order__placed",
                           *ORDER_FIELDS, "--", "probed", count, threads)
    assert result.stats["seen"] == 2 * 3 * count * threads
    result.stacks = {stack: hits for stack, hits in result.stacks.items()
                     if "[lost: nested]" not in stack}
    assert set(from_frame(result, "shop")) == set(orders(1))
    assert result.lost < result.total / 10
