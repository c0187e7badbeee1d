"""Runs a test again if the machine under it spoilt it.

A virtual CPU can stand still for 100 ms, which makes sleeps longer and drops clock samples. And
QEMU can run a stale int3 while a guest patches its code, which ends the guest.
"""
import os
import warnings
from pathlib import Path

from _pytest.runner import runtestprotocol

MOST_TRIES = 4
STOLEN_SECONDS_THAT_SPOIL_A_TEST = 0.02
STEAL_COLUMN = 8
SHOWN_OF_A_FAILURE = 1000


def stolen_seconds():
    return int(Path("/proc/stat").read_text().split()[STEAL_COLUMN]) / os.sysconf("SC_CLK_TCK")


def why_spoilt(item, report, stolen):
    if "Oops: int3" in report.longreprtext:
        return "QEMU ran a stale int3"
    if item.get_closest_marker("timed") and stolen >= STOLEN_SECONDS_THAT_SPOIL_A_TEST:
        return f"a hypervisor held the CPUs for {stolen:.2f} s"
    return None


def pytest_runtest_protocol(item, nextitem):
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for tries in range(1, MOST_TRIES + 1):
        before = stolen_seconds()
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        stolen = stolen_seconds() - before
        causes = [why_spoilt(item, report, stolen) for report in reports
                  if report.when == "call" and report.failed]
        if not any(causes) or tries == MOST_TRIES:
            break
        warnings.warn(f"{item.nodeid} failed while {causes[0]}, and ran again:\n"
                      f"{reports[1].longreprtext[-SHOWN_OF_A_FAILURE:]}")
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True
