"""The kernel memory that a process holds for profiling."""
import contextlib
import re
from pathlib import Path


def map_bytes(pid: int) -> int:
    """Its BPF maps, as the kernel accounts for them."""
    maps = {}
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            fields = dict(re.findall(r"^(\w+):\s*(\d+)$", info.read_text(), re.MULTILINE))
            if "map_id" in fields and "memlock" in fields:
                maps[fields["map_id"]] = int(fields["memlock"])
    return sum(maps.values())


def ring_bytes(pid: int) -> int:
    rings = re.findall(r"^(\w+)-(\w+) .*\[perf_event\]$", Path(f"/proc/{pid}/maps").read_text(),
                       re.MULTILINE)
    return sum(int(end, 16) - int(start, 16) for start, end in rings)
