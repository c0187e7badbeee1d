"""-e lock-wait on this kernel."""
import pytest

from support.program import profile, run, workload

pytestmark = pytest.mark.timed


def test_threads_that_map_and_unmap_wait_for_mmap_lock():
    result = profile("-e", "lock-wait", "--", workload("map_and_unmap"), 2000)
    writers = result.under("rwsem_down_write_slowpath", "[rwsem write mmap_lock]")
    readers = result.under("rwsem_down_read_slowpath", "[rwsem read mmap_lock]")
    assert writers > 0 and writers + readers > result.total / 2
    assert all(stack[-1].startswith("[") for stack in result.stacks)


@pytest.mark.parametrize("options", [["-U"], ["-U", "-e", "off-cpu", "--wakers"]])
def test_the_lock_is_named_without_kernel_frames(options):
    result = profile("-e", "lock-wait", *options, "--", workload("map_and_unmap"), 500)
    assert result.under("[rwsem write mmap_lock]") > 0 == result.under("do_syscall_64")


def test_the_title_records_slower():
    table = run("-e", "lock-wait", "--slower", "0.002", "--format", "table", "--", "true").stdout
    assert "--slower 2ms" in table.splitlines()[0]


def test_slower_needs_an_event_that_takes_it():
    assert "--slower needs" in run("-e", "off-cpu", "--slower", "1ms", status=2).stderr


def test_list_and_suggestions_know_it():
    assert "kernel locks" in run("list", "lock-wait").stdout
    assert "did you mean 'lock-wait'" in run("-e", "lock_wait", status=2).stderr
