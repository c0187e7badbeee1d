"""Starts the kernel's own tracers in a guest."""
import contextlib
from typing import Iterator

from support.guest import Guest

TRACEFS = "mkdir -p /tmp/tracing; mount -t tracefs none /tmp/tracing; cd /tmp/tracing"


@contextlib.contextmanager
def tracing(guest: Guest, script: str) -> Iterator[None]:
    """Runs the script in tracefs, and afterwards ends what it may have started."""
    guest.run(f"{TRACEFS}; {script}")
    try:
        yield
    finally:
        guest.run("cd /tmp/tracing; echo nop >current_tracer; echo >set_ftrace_filter;"
                  "echo 0 >events/enable; echo >kprobe_events;"
                  "cd /; umount /tmp/tracing; rmdir /tmp/tracing")


def kretprobe_on(function: str) -> str:
    return f"echo r:returns {function} >kprobe_events; echo 1 >events/kprobes/returns/enable"


def graph_tracer_on(function: str) -> str:
    return f"echo {function} >set_ftrace_filter; echo function_graph >current_tracer"
