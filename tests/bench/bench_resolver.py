"""Loading a saved kallsyms and looking up addresses, beside libbpfcc and at ten times the size."""
import array
import functools
import math
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.measure import OURS, CannotRun, Results, Sample, interleave, require_root, target
from support.program import BUILD

LOOKUPS = 1_000_000
SCALE = 10
PEER, READING = "libbpfcc", "reading the file"
LOAD, LOOKUP, MEMORY = "load ms", "lookup ns", "peak MB"
# libbpfcc reads only that path, so each run has the saved file there, in a namespace of its own.
AS_PROC_KALLSYMS = 'mount --bind "$0" /proc/kallsyms && exec time -f %M "$@" /proc/kallsyms'


@dataclass
class Input:
    path: Path
    lines: int
    addresses: bytes


def save(path: Path, lines: list[str]) -> Input:
    """Writes the file, and picks functions of its core text at random."""
    rows = [line.split() for line in lines]
    start, end = (next(int(row[0], 16) for row in rows if row[2] == name)
                  for name in ("_stext", "_etext"))
    functions = [int(row[0], 16) for row in rows
                 if start <= int(row[0], 16) < end and not row[2].startswith("_")]
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    addresses = array.array("Q", random.Random(0).choices(functions, k=LOOKUPS))
    return Input(path, len(lines), addresses.tobytes())


def enlarged(lines: list[str]) -> list[str]:
    """A kernel with SCALE functions in the place of each symbol."""
    base = next(int(line.split()[0], 16) for line in lines if line.endswith(" _stext"))
    names = [line.split()[2] for line in lines]
    symbols = ["_stext", *(f"{name}.{copy}" for copy in range(SCALE) for name in names), "_etext"]
    return [f"{base + 128 * index:016x} t {name}" for index, name in enumerate(symbols)]


def run(contender: str, data: Input) -> Sample:
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", AS_PROC_KALLSYMS, str(data.path),
         str(BUILD / "bench/resolver_timer"), contender],
        input=data.addresses, capture_output=True, check=False)
    if done.returncode:
        raise CannotRun(done.stderr.decode().strip())
    load_ns, lookups_ns, named = map(int, done.stdout.split())
    sample = {LOAD: load_ns / 1e6, MEMORY: int(done.stderr) / 1024}
    if contender == "read":
        return sample
    assert named > 0.99 * LOOKUPS, f"{contender} named only {named} addresses"
    return {**sample, LOOKUP: lookups_ns / LOOKUPS}


def compare(data: Input, rounds: int) -> Results:
    contenders = {OURS: "ours", PEER: "bcc", READING: "read"}
    results = interleave({name: functools.partial(run, contender, data)
                          for name, contender in contenders.items()}, rounds)
    results.show(f"{data.lines:,} symbols")
    return results


def beyond_reading(results: Results, contender: str, metric: str) -> float:
    return results.median(contender, metric) - results.median(READING, metric)


def main() -> None:
    require_root()
    lines = Path("/proc/kallsyms").read_text("utf-8").splitlines()
    with tempfile.TemporaryDirectory() as folder:
        usual = compare(save(Path(folder, "usual"), lines), rounds=9)
        large = compare(save(Path(folder, "large"), enlarged(lines)), rounds=3)
    print()
    target("libbpfcc's load beyond reading the file, over our whole load",
           beyond_reading(usual, PEER, LOAD) / usual.median(OURS, LOAD), at_least=3)
    target("libbpfcc's lookup over ours", usual.ratio(PEER, OURS, LOOKUP), at_least=2)
    n_log_n = round(SCALE * math.log(SCALE * len(lines)) / math.log(len(lines)), 1)
    target(f"growth of our load time with {SCALE} times the symbols",
           large.median(OURS, LOAD) / usual.median(OURS, LOAD), at_most=n_log_n)
    target(f"growth of our memory with {SCALE} times the symbols",
           beyond_reading(large, OURS, MEMORY) / beyond_reading(usual, OURS, MEMORY),
           at_most=n_log_n)
