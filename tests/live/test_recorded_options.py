"""A profile remembers the options that chose what it counts."""
import pytest

from support.program import run, workload

GETPPID = ("-e", "syscalls:sys_enter_getppid")


def record(path, *options):
    return run(*options, "-o", path, "--", workload("getppid"), 10).stderr


@pytest.mark.parametrize("common, options, shown", [
    (("-e", "syscalls:sys_enter_write"), ("--where", "count > 5"), "--where 'count > 5'"),
    (("-e", "off-cpu"), ("--state", "runnable,D"), "--state D,R"),
    (("-e", "off-cpu"), ("--min-block", "0.0015"), "--min-block 1500us"),
    ((), ("--idle",), "--idle"),
    (GETPPID, ("-K",), "--kernel-only")])
def test_options_are_shown_and_a_merged_file_keeps_a_mismatch(tmp_path, common, options, shown):
    plain, chosen, merged = (tmp_path / f"{name}.pb.gz" for name in "abc")
    record(plain, *common)
    record(chosen, *common, *options)
    assert f" s, with {shown}; " in run("report", chosen, "--format=table").stdout
    assert "different" not in run("report", chosen, chosen).stderr

    warning = f"recorded with different options (none stated, against {shown})"
    assert warning in run("diff", plain, chosen).stderr
    assert warning in run("report", plain, chosen, "-o", merged).stderr
    header = run("report", merged, "--format=table").stdout
    assert warning in header and "with mixed options" in header


def test_another_kind_of_target_gives_a_warning_and_another_command_does_not(tmp_path):
    one, other, narrow = (tmp_path / f"{name}.pb.gz" for name in "abc")
    record(one, "-K", *GETPPID)
    run("-K", *GETPPID, "-o", other, "--", "env", workload("getppid"), 10)
    record(narrow, "-K", *GETPPID, "--comm", "getppid")
    assert run("diff", one, other).stderr == ""
    assert "cover different targets" in run("diff", one, narrow).stderr
