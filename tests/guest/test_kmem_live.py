"""-e kmem-live on kernels that have kprobes and modules."""
import pytest

KMEM = ("-K", "-e", "kmem-live")
ROUNDS = 2000
# Each round allocates at least this much.
ROUND_BYTES = 1024


@pytest.mark.guests("x86_64-6.1", "x86_64-6.12", "arm64-6.12")
def test_network_traffic_and_kfree_rcu_leave_next_to_nothing(guest):
    result = guest.profile(*KMEM, "--", "kernel_memory", "churn", ROUNDS)
    print(f"{result.total} bytes are outstanding, of {result.stats['seen']} allocations")
    assert result.stats["seen"] > 3 * ROUNDS and "cannot_know" not in result.stats
    assert result.under("ip_options_get") == 0
    assert result.total < ROUNDS * ROUND_BYTES / 50


@pytest.mark.guests("x86_64-6.1", exactly=True)
def test_without_the_hooks_reused_addresses_prove_missed_frees(guest):
    # The kernel holds the objects of kfree_rcu for up to 5 s.
    script = f"kernel_memory churn {ROUNDS}; sleep 6; kernel_memory churn {ROUNDS}"
    result = guest.profile(*KMEM, "--", "sh", "-c", script, without="bulk-frees")
    assert result.stats["cannot_know"]["frees"] == 1
    assert result.stats["missed_frees"] > 0 < result.under("ip_options_get")


@pytest.mark.guests("x86_64-6.12")
def test_a_stack_keeps_its_names_after_its_module_is_unloaded(guest):
    with guest.recording("-e", "kmem-live") as running:
        # The file's index of pages is allocated under the module, and stays with the file.
        guest.run("insmod /modules/loop.ko; truncate -s 8M backing; losetup /dev/loop0 backing; "
                  "dd if=/dev/zero of=/dev/loop0 bs=1M count=8 conv=fsync; losetup -d /dev/loop0; "
                  "until rmmod loop; do sleep 0.1; done; insmod /modules/brd.ko; sleep 2.5")
        result = running.stop()
    guest.run("rmmod brd; rm backing")
    assert result.under("loop_process_work") > 0


@pytest.mark.guests("s390x-6.1")
def test_it_is_refused_without_btf(guest):
    assert "needs a kernel with BTF" in guest.run("kprobe-prof -e kmem-live -d 1", status=1).stderr
