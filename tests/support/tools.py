"""Runs programs other than our own."""
import os
import subprocess
from pathlib import Path
from typing import Any

from support.program import ROOT


def output_of(*command: Any, status: int = 0, **options: Any) -> str:
    """Gives the output and errors together, and requires that exit status."""
    done = subprocess.run([*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, check=False, **options)
    assert done.returncode == status, f"{command}: {done.stdout}"
    return str(done.stdout)


def make(*arguments: Any, folder: Path = ROOT, status: int = 0) -> str:
    """A make of its own, which shares no job slots with the one that runs the tests."""
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    return output_of("make", *arguments, cwd=folder, env=environment, status=status)
