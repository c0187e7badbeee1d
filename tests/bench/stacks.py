"""Large profiles to read and write."""
import random
from pathlib import Path

FUNCTIONS, THREADS = 20_000, 20
DEPTHS = range(20, 41)


def make_stacks(count: int) -> dict[str, int]:
    """As in a real profile, each new stack branches off one that is already there."""
    chance = random.Random(1)
    names = [f"subsystem_function_{number}" for number in range(FUNCTIONS)]
    stacks = [[f"thread_{number}"] for number in range(THREADS)]
    lines: dict[str, int] = {}
    while len(lines) < count:
        depth = chance.choice(DEPTHS)
        stack = chance.choice(stacks)[:depth - 1 - int(chance.expovariate(1 / 6)) % (depth - 1)]
        stack += chance.choices(names, k=depth - len(stack))
        stacks.append(stack)
        lines[";".join(stack)] = int(chance.paretovariate(1.5))
    return lines


def write_stacks(path: Path, count: int) -> None:
    lines = make_stacks(count)
    path.write_text("".join(f"{stack} {weight}\n" for stack, weight in sorted(lines.items())))
