"""An empty xfs file system in a guest, which has no mkfs.xfs of its own."""
import contextlib
import subprocess
import tempfile
from typing import Iterator

from support.guest import Guest

# The smallest that mkfs.xfs makes.
SIZE = 300 << 20
BLOCK = 1 << 16


def used_blocks() -> Iterator[tuple[int, bytes]]:
    with tempfile.NamedTemporaryFile() as image:
        image.truncate(SIZE)
        subprocess.run(["/usr/sbin/mkfs.xfs", "-q", image.name], check=True)
        for number, block in enumerate(iter(lambda: image.read(BLOCK), b"")):
            if block != bytes(BLOCK):
                yield number, block


@contextlib.contextmanager
def mounted_xfs(guest: Guest, folder: str) -> Iterator[None]:
    """It is on a RAM disk, so its I/O goes through a second module."""
    with guest.modules(f"brd rd_nr=1 rd_size={SIZE >> 10}", "crc32c_generic", "libcrc32c", "xfs"):
        for number, block in used_blocks():
            guest.run(f"dd of=/dev/ram0 bs={BLOCK} seek={number} iflag=fullblock", stdin=block)
        guest.run(f"mkdir {folder}; mount -t xfs /dev/ram0 {folder}")
        try:
            yield
        finally:
            guest.run(f"umount {folder}; rmdir {folder}")
