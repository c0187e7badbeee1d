"""Runs the workload `requests`, whose calls of request() are what --during chooses among."""
import subprocess
from typing import Any

from support.program import Profile, recording, workload

REQUESTS = workload("requests")
IN_REQUEST = ("--during", f"call:{REQUESTS}:request")
GETPPID = ("-e", "syscalls:sys_enter_getppid")


def serve(steps: str, *options: Any) -> tuple[Profile, list[int]]:
    """The profile, and the microseconds of each outermost call as the workload measured them."""
    with recording(*options, "--", REQUESTS, *steps.split(), stdout=subprocess.PIPE) as running:
        assert running.process.stdout
        lengths = [*map(int, running.process.stdout.read().split())]
        return running.finish(), lengths


def calls_of(result: Profile) -> tuple[int, int]:
    """Those kept, and all."""
    return result.stats["during"]["kept"], result.stats["during"]["calls"]
