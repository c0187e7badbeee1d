"""Counting every hit of a tracepoint."""
import re

import pytest

from support.program import profile, run, workload

GETPPID = "syscalls:sys_enter_getppid"
TRACER = re.compile(r"bpf_|perf_trace|perf_syscall|perf_call|__traceiter|trace_call|\[unknown")


def test_200000_calls_count_exactly():
    result = profile("-e", GETPPID, "--", workload("getppid"), 200000)
    assert result.total == result.under("getppid") == result.stats["recorded"] == 200000


# Raw and through perf, and by both unwinders: each has other frames on top.
@pytest.mark.parametrize("fields", [[], ["--where", "bytes_alloc > 0"]])
@pytest.mark.parametrize("unwinder", ["auto", "kernel"])
def test_no_stack_shows_the_tracer(fields, unwinder):
    result = profile("-K", "-e", "kmem:kmem_cache_alloc", "--kernel-unwinder", unwinder, *fields,
                     "--", "ls", "-l", "/usr")
    stacks = [stack for stack in result.stacks if not stack[-1].startswith("[lost")]
    assert len(stacks) > 10
    for stack in stacks:
        assert "alloc" in stack[-1] and stack[-1] != stack[-2], stack
        assert not any(map(TRACER.search, stack)), stack


def test_several_events_stay_apart():
    result = profile("-K", "-e", "syscalls:sys_*_getppid", "-e", "sched:sched_process_exit", "--",
                     workload("getppid"), 1234)
    assert result.under(GETPPID) == result.under("syscalls:sys_exit_getppid") == 1234
    assert result.under("sched:sched_process_exit", "do_exit") == 1
    assert {stack[1] for stack in result.stacks if not stack[-1].startswith("[lost")} == {"getppid"}


def test_more_tracepoints_than_raw_programs():
    result = profile("-K", "-e", "sched:*", "-e", "timer:*timer*", "-e", "signal:*", "--",
                     "sh", "-c", "trap : USR1; kill -USR1 $$")
    assert result.under("sched:sched_process_exit") == 1
    assert result.under("signal:signal_deliver") == 1


def test_a_stack_past_the_limit_is_marked_and_counted():
    result = profile("-U", "-e", GETPPID, "--", workload("recurse"), 200)
    assert result.total == 200
    assert 70 < result.under("[truncated]") == result.stats["truncated"] < 80
    assert all(stack[1] == "[truncated]" for stack in result.stacks if "[truncated]" in stack)
    assert "outermost frames" in result.stderr


def test_a_field_named_count_does_not_merge_with_hits(tmp_path):
    writes = ["-K", "-e", "syscalls:sys_enter_write"]
    run(*writes, "-o", "hits.pb.gz", "--", "echo", cwd=tmp_path)
    mixed = run(*writes, "--weight", "count", "-e", "cpu", "--", "echo")
    assert "different units" in mixed.stderr
    run(*writes, "--weight", "count", "-o", "bytes.pb.gz", "--", "echo", cwd=tmp_path)
    refused = run("report", "hits.pb.gz", "bytes.pb.gz", status=1, cwd=tmp_path)
    assert "sum_of_count" in refused.stderr
