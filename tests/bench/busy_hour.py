"""A profile of an hour at 99 Hz on 64 busy CPUs, with a timeline."""
import bisect
import functools
import itertools
import math
import random
from pathlib import Path

from bench.stacks import make_stacks
from support.timelines import CELL_NS, SECOND, Run, Stack, Window, Writer, pack_runs

SECONDS, HERTZ, CPUS = 3600, 99, 64
STACKS = 100_000
CELLS_PER_SECOND = SECOND // CELL_NS
# On a quarter of the CPUs, for 200 ms of every 3 s.
STALL = "thread_0;collect_garbage;stop_the_world"
STALL_HITS, STALL_CELLS, STALL_EVERY = 32, 10, 3 * CELLS_PER_SECOND
# Runs are drawn from pools that are packed once, or this would take minutes.
POOL_SIZE = 2048
RATES_PER_DOUBLING = 8


@functools.cache
def pool(rate_class: int) -> tuple[list[int], list[int], list[bytes]]:
    """For hits that come at random: cells to the next one that has any, its hits, and the run."""
    chance, rate = random.Random(rate_class), 2**(rate_class / RATES_PER_DOUBLING)
    cells = (int(at) for at in itertools.accumulate(iter(lambda: chance.expovariate(rate), None)))
    groups = [(cell, len(list(hits))) for cell, hits in
              itertools.islice(itertools.groupby(cells), POOL_SIZE + 1)]
    steps = [cell - before for (before, _), (cell, _) in itertools.pairwise(groups)]
    hits = [count for _, count in groups[1:]]
    return steps, hits, [pack_runs([Run(step - 1, count, count)])
                         for step, count in zip(steps, hits)]


def random_cells(chance: random.Random, expected_hits: float, cells: int) -> tuple[bytes, int]:
    rate = expected_hits / cells
    steps, hits, runs = pool(round(math.log2(rate) * RATES_PER_DOUBLING))
    picks = chance.choices(range(POOL_SIZE), k=int(-math.expm1(-rate) * cells * 1.1) + 30)
    del picks[bisect.bisect(list(itertools.accumulate(map(steps.__getitem__, picks))), cells):]
    return b"".join(map(runs.__getitem__, picks)), sum(map(hits.__getitem__, picks))


def write_busy_hour(path: Path, stacks: int = STACKS, seconds: int = SECONDS) -> int:
    """Gives the number of samples."""
    chance, cells = random.Random(1), seconds * CELLS_PER_SECOND
    weights = make_stacks(stacks)
    writer = Writer([Window(seconds * SECOND)])
    stalls = range(CELLS_PER_SECOND, cells - STALL_CELLS, STALL_EVERY)
    writer.add(Stack(STALL, [Run(first, STALL_HITS, STALL_HITS, STALL_CELLS) for first in stalls]))
    hits_per_weight = (seconds * HERTZ * CPUS - writer.hits) / sum(weights.values())
    for folded, weight in weights.items():
        packed, hits = random_cells(chance, weight * hits_per_weight, cells)
        if hits:
            writer.add_packed(folded, packed, hits, hits)
    writer.save(path)
    return writer.hits
