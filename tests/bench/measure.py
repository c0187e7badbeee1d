"""Runs contenders in turn, and reports medians with their spread."""
import math
import os
import shutil
import statistics
from collections import defaultdict
from typing import Callable, Mapping

# What one run measured, by metric. A metric's name ends in its unit: "CPU s", "added ns".
Sample = Mapping[str, float]
Contender = Callable[[], Sample]

OURS = "kprobe-prof"


class CannotRun(Exception):
    """Something that a benchmark needs is missing, or refuses to work here."""


def require(program: str, package: str) -> str:
    """The path of a program from a Debian package."""
    path = shutil.which(program, path=os.environ["PATH"] + ":/usr/sbin")
    if not path:
        raise CannotRun(f"{program} is missing; install {package}")
    return path


def require_root() -> None:
    if os.geteuid() != 0:
        raise CannotRun("it profiles the running kernel; run it as root")


def rounded(value: float) -> str:
    """Three significant digits or more, and no exponent."""
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{decimals}f}"


class Results:
    """Every value measured, by contender and metric."""

    def __init__(self, contenders: list[str]) -> None:
        self.values: dict[str, dict[str, list[float]]] = {
            name: defaultdict(list) for name in contenders}

    def add(self, contender: str, sample: Sample) -> None:
        for metric, value in sample.items():
            self.values[contender][metric].append(value)

    def median(self, contender: str, metric: str) -> float:
        return statistics.median(self.values[contender][metric])

    def ratio(self, contender: str, peer: str, metric: str) -> float:
        return self.median(contender, metric) / self.median(peer, metric)

    def cell(self, contender: str, metric: str) -> str:
        values = self.values[contender].get(metric)
        if not values:
            return "-"
        middle, least, greatest = map(rounded, (statistics.median(values), min(values),
                                                max(values)))
        return middle if least == greatest else f"{middle} ({least} to {greatest})"

    def show(self, title: str) -> None:
        """Prints a Markdown table."""
        metrics = list(dict.fromkeys(metric for row in self.values.values() for metric in row))
        rows = [[title, *metrics]]
        rows += [[name, *(self.cell(name, metric) for metric in metrics)] for name in self.values]
        widths = [max(map(len, column)) for column in zip(*rows)]
        rows.insert(1, ["-" * width for width in widths])
        print()
        for row in rows:
            print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)


def interleave(contenders: Mapping[str, Contender], rounds: int = 5) -> Results:
    """Each round runs every contender once, starting one further on, so drift favours none."""
    names = list(contenders)
    results = Results(names)
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            results.add(name, contenders[name]())
    return results


def target(what: str, value: float, *, at_most: float = math.inf,
           at_least: float = -math.inf) -> None:
    """Prints a figure beside its goal. A miss is no failure: timings depend on the machine."""
    goal = f"at most {at_most:g}" if at_most < math.inf else f"at least {at_least:g}"
    verdict = "met" if at_least <= value <= at_most else "MISSED"
    if value < 0:
        verdict = "NOT MEASURED: no figure can be negative"
    print(f"{what}: {rounded(value)} (goal: {goal}; {verdict})", flush=True)
