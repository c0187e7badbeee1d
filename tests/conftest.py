"""A `timed` test that fails while a hypervisor holds our CPUs has measured nothing, and runs again.

A virtual CPU can stand still for 100 ms, which makes sleeps longer and drops clock samples.
"""
import os
import warnings
from pathlib import Path

from _pytest.runner import runtestprotocol

MOST_TRIES = 4
STOLEN_SECONDS_THAT_SPOIL_A_TEST = 0.02
STEAL_COLUMN = 8


def stolen_seconds():
    return int(Path("/proc/stat").read_text().split()[STEAL_COLUMN]) / os.sysconf("SC_CLK_TCK")


def pytest_runtest_protocol(item, nextitem):
    if not item.get_closest_marker("timed"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for tries in range(1, MOST_TRIES + 1):
        before = stolen_seconds()
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        stolen = stolen_seconds() - before
        if (not any(report.when == "call" and report.failed for report in reports)
                or stolen < STOLEN_SECONDS_THAT_SPOIL_A_TEST or tries == MOST_TRIES):
            break
        warnings.warn(f"{item.nodeid} failed while {stolen:.2f} s were stolen, and ran again")
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True
