"""Checks the includes of the given files under user/: the layers' order, and no cycles."""
import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Iterator

BASE = {"util", "arch", "resolve"}
# The folders that each folder may include. docs/architecture.md gives the reasons.
MAY_USE: dict[str, set[str]] = {
    "util": set(),
    "arch": {"util"},
    "resolve": {"util", "arch"},
    "profile": BASE,
    "formats": {"util", "profile"},
    "deliver": {"util", "profile", "formats"},
    "collect": BASE,
    "events": BASE | {"collect"},
    "track": BASE | {"collect", "profile"},
    "session": BASE | {"collect", "events", "track", "profile", "formats", "deliver"},
    "cli": BASE | {"collect", "events", "profile", "formats", "deliver", "session"},
}
INCLUDE = re.compile(r'#\s*include\s+(["<])([^">]+)')


def included(path: Path) -> Iterator[tuple[int, Path]]:
    """The line number and path of each include from user/, however it is spelt."""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            for folder in [path.parent] * (match[1] == '"') + [Path("user")]:
                if (folder / match[2]).exists():
                    yield number, (folder / match[2]).resolve().relative_to(Path.cwd())
                    break


def faults(paths: list[Path]) -> Iterator[str]:
    # A source file and its header count as one.
    uses: dict[Path, set[Path]] = {}
    for path in paths:
        own, unit = path.parts[1], path.with_suffix("")
        if own not in MAY_USE:
            yield f"{path}: {own}/ is not a layer; add it to tests/lint/layers.py"
            continue
        for number, header in included(path):
            used = header.parts[1]
            if used != own and used not in MAY_USE[own]:
                yield f"{path}:{number}: {own}/ may not use {used}/ (see docs/architecture.md)"
            elif header.with_suffix("") != unit:
                uses.setdefault(unit, set()).add(header.with_suffix(""))
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        yield "include cycle: " + " -> ".join(map(str, reversed(error.args[1])))


if __name__ == "__main__":
    sys.exit("\n".join(faults([Path(name) for name in sys.argv[1:]])) or None)
