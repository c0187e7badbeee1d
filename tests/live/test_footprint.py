"""The memory that the profiler takes, and many distinct stacks."""
import re
from pathlib import Path

import pytest

from support.kernel_memory import map_bytes
from support.program import profile, recording, workload

MB = 1e6


@pytest.mark.parametrize("event", ["cpu", "kmem:kmem_cache_alloc", "off-cpu"])
def test_default_maps_take_at_most_32_mb(event):
    if len(list(Path("/sys/devices/system/cpu").glob("cpu[0-9]*"))) > 32:
        pytest.skip("maps grow beyond 32 CPUs; test_table_sizes.c covers that")
    with recording("-K", "-e", event, "--comm", "nothing") as running:
        assert 0 < map_bytes(running.process.pid) <= 32 * MB


def test_a_kernel_profile_needs_at_most_16_mb():
    with recording("-K", "-F", 999) as running:
        status = Path(f"/proc/{running.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 <= 16 * MB


def test_every_distinct_stack_is_kept_with_its_own_user_frames():
    count, levels, names = 4 ** 6, 10, ("north", "east", "south", "west")
    taken = profile("-U", "-e", "syscalls:sys_enter_getppid", "--", workload("many_stacks"), count)
    paths = [[frame for frame in stack if frame in names][:levels] for stack in taken.stacks]
    assert sorted(sum(names.index(name) * 4 ** level for level, name in enumerate(path))
                  for path in paths) == list(range(count))
