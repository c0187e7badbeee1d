"""Runs the benchmarks that are named, or all. Each is a module bench_NAME with a main()."""
import argparse
import importlib
import os
import platform
import sys
import time
from pathlib import Path

from bench.measure import CannotRun

PREFIX = "bench_"


def available() -> list[str]:
    return sorted(path.stem.removeprefix(PREFIX)
                  for path in Path(__file__).parent.glob(f"{PREFIX}*.py"))


def run_one(name: str) -> bool:
    module = importlib.import_module(f"bench.{PREFIX}{name}")
    print(f"\n## {name}: {module.__doc__}", flush=True)
    started = time.monotonic()
    try:
        module.main()
    except CannotRun as reason:
        print(f"not measured: {reason}", flush=True)
        return False
    print(f"\n({time.monotonic() - started:.0f} s)", flush=True)
    return True


def main() -> int:
    known = available()
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    for name in names:
        if name not in known:
            parser.error(f"no benchmark '{name}'; there are: {', '.join(known)}")

    print(f"Linux {platform.release()}, {platform.machine()}, {os.cpu_count()} CPUs, "
          f"load {os.getloadavg()[0]:.1f}. Each figure is a median (least to greatest).")
    measured = [run_one(name) for name in names]
    return 0 if all(measured) else 1


if __name__ == "__main__":
    sys.exit(main())
