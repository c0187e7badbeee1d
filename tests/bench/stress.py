"""The mixed load that whole profiles are taken of."""
import contextlib
import tempfile
from typing import Iterator

from bench.measure import require
from support.program import background

STRESSORS = ("dir", "mmap", "pipe", "fork", "hdd")


@contextlib.contextmanager
def stress_mix() -> Iterator[None]:
    workers = [word for name in STRESSORS for word in (f"--{name}", 1)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, \
            background(require("stress-ng", "stress-ng"), "--quiet", *workers, cwd=folder):
        yield
