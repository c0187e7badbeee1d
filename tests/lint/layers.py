"""Checks that the given files under user/ include only their own folder and those below it."""
import re
import sys
from pathlib import Path
from typing import Iterator

HEIGHTS = {"cli": 4, "collect": 3, "output": 3, "profile": 2, "resolve": 1, "util": 0}
INCLUDE = re.compile(r'#\s*include\s+["<](?:\.\./)*(\w+)/')


def faults(path: Path) -> Iterator[str]:
    own = path.parts[1]
    for number, line in enumerate(path.read_text().splitlines(), 1):
        used = match[1] if (match := INCLUDE.match(line)) else own
        if used != own and used in HEIGHTS and HEIGHTS[used] >= HEIGHTS[own]:
            yield f"{path}:{number}: {own}/ may not use {used}/ (see docs/architecture.md)"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or None)
