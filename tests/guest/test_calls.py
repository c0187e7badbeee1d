"""syscall: and call: on other kernels, by each way of attaching."""
import pytest

from support.calls import (check_callers_inside_timed_calls, check_killed_function,
                           check_recursion, endings)

WITH_BTF = ("x86_64-6.1", "x86_64-6.12", "arm64-6.12")
HITS = ("--value", "hits")
READS = ("--", "timed_calls", "reads", 1000)
WAYS = ["", "fentry"]


def profiler_of(guest):
    def with_output(*arguments):
        with guest.recording(*arguments) as running:
            return running.finish(), running.job.output.decode()
    return with_output


def program_in(guest):
    return guest.run("which timed_calls").stdout.strip()


@pytest.mark.guests(*WITH_BTF, "powerpc64le")
def test_failed_system_calls_are_counted(guest):
    result = guest.profile("-K", "-e", "syscall:openat", "--where", 'filename ~ "/no/*"', "--split",
                           "ret", *HITS, "--", "timed_calls", "opens", 1000)
    assert (result.under("[ret=-ENOENT]"), result.total, result.lost) == (1000, 1000, 0)


@pytest.mark.guests(*WITH_BTF, "powerpc64le")
def test_every_kernel_call_has_its_caller_and_result(guest):
    """On arm64, BTF has another read_zero's prototype, and fexit would make the reads fail."""
    result = guest.profile("-K", "-e", "call:read_zero", "--split", "ret", *HITS, *READS)
    assert endings(result.stacks, "vfs_read") == {("vfs_read", "read_zero", "[ret=7]"): 1000}
    assert result.lost == 0


@pytest.mark.guests("s390x-6.1")
@pytest.mark.parametrize("options", ["-e syscall:read", "-e call:read_zero",
                                     "--during syscall:read --slower 1ms"])
def test_a_kernel_without_a_jit_says_that_calls_need_one(guest, options):
    assert "need the BPF JIT" in guest.run(f"kprobe-prof -K {options} -- true", status=1).stderr


@pytest.mark.guests("x86_64-6.1", exactly=True)
def test_kernel_calls_need_no_btf(guest):
    with guest.without_btf():
        result = guest.profile("-K", "-e", "call:read_zero", "--where", "arg2 == 7", "--split",
                               "ret", *HITS, *READS)
    assert endings(result.stacks, "vfs_read") == {("vfs_read", "read_zero", "[ret=7]"): 1000}


@pytest.mark.guests(*WITH_BTF)
def test_a_return_trampoline_is_no_kernel_caller(guest):
    """The global function goes by fentry where the kernel allows, and the static one by kprobes."""
    result = guest.profile("-K", "-e", "call:vfs_read", "-e", "call:read_zero", "--where",
                           "ret == 7", *HITS, *READS)
    chain = ("ksys_read", "vfs_read", "read_zero")
    assert endings(result.stacks, "ksys_read") == {chain[:depth]: 1000 for depth in (2, 3)}
    assert len({stack[1:stack.index("ksys_read")] for stack in result.stacks}) == 1


@pytest.mark.guests("x86_64-6.12")
def test_only_an_error_pointer_is_below_zero(guest):
    result = guest.profile("-K", "-e", "call:path_openat", "--where", "ret < 0", "--split", "ret",
                           *HITS, "--", "sh", "-c", "cat /proc/version; timed_calls opens 100")
    assert result.under("timed_calls", "[ret=-ENOENT]") == 100
    assert all(stack[-1].startswith("[ret=-E") for stack in result.stacks)


@pytest.mark.guests("x86_64-6.1", "x86_64-6.12", exactly=True)
@pytest.mark.parametrize("without", WAYS)
def test_sleeping_calls_are_timed_or_counted_as_missed(guest, without):
    """A kretprobe has far fewer instances than this."""
    result = guest.profile("-K", "-e", "call:vfs_read", "--where", "count == 1", *HITS, "--",
                           "timed_calls", "crowd", 40, without=without)
    missed = result.stats["lost"].get("missed return", 0)
    assert result.under("vfs_read") + missed == 40
    assert bool(missed) == bool(without)
    assert "calls" not in result.stats


@pytest.mark.guests("x86_64-6.12")
def test_a_hung_kernel_call_is_shown(guest):
    with guest.recording("-K", "-e", "call:schedule", "--comm", "timed_calls", "--slower",
                         "100ms") as running, guest.background("timed_calls hang") as job:
        job.wait_for("ready")
        guest.run("sleep 0.3")
        result = running.stop()
    assert result.under("schedule", "[still running]") >= 300_000


@pytest.mark.guests("x86_64-6.12")
def test_a_modules_function_has_its_parameters(guest):
    with guest.modules("brd rd_nr=1 rd_size=1024"):
        result = guest.profile("-K", "-e", "call:brd:brd_submit_bio", "--where", "bio != 0", *HITS,
                               "--", "dd", "if=/dev/zero", "of=/dev/ram0", "bs=4096", "count=10",
                               "oflag=direct")
    assert (result.total, {stack[-1] for stack in result.stacks}) == (10, {"brd_submit_bio"})


@pytest.mark.guests("x86_64-6.12", exactly=True)
def test_a_wide_glob_leaves_out_the_functions_without_a_field(guest):
    result = guest.profile("-K", "-e", "call:*_read", "--where", "arg2 == 7 && ret == 7", *HITS,
                           *READS)
    assert "left out" in result.stderr
    assert result.stats["lost"] == {}


@pytest.mark.guests("x86_64-6.12", exactly=True)
def test_mistakes_in_kernel_calls_are_explained(guest):
    clone = guest.run(r"grep -m1 -o 'finish_task_switch\.isra' /proc/kallsyms").stdout.split(".")[0]
    for arguments, message in [("call:read_zeor", "did you mean 'call:read_zero'?"),
                               ("call:libc:malloc", "as in call:/PATH:malloc"),
                               (f"call:{clone} --split arg0", "is a clone"),
                               ("call:schedule --split ret", "returns nothing")]:
        assert message in guest.run(f"kprobe-prof -e {arguments} -- true", status=2).stderr
    assert "count:u64 arg2:u64" in guest.run("kprobe-prof list call:vfs_read").stdout


@pytest.mark.guests("x86_64-6.1", exactly=True)
def test_a_user_pointer_of_a_kernel_function_is_explained(guest):
    result = guest.profile("-K", "-e", "call:do_sys_openat2", "--split", "filename,arg1:ustring",
                           "--where", 'filename != "x" && ret < 0', *HITS, "--", "timed_calls",
                           "opens", 10)
    assert result.under("[filename=unreadable]", "[arg1=/no/such/file]") == 10
    assert "split by filename:ustring" in result.stderr and "write FIELD:ustring" in result.stderr


@pytest.mark.guests(*WITH_BTF)
def test_a_recursive_user_function(guest):
    check_recursion(profiler_of(guest), program_in(guest))


@pytest.mark.guests("x86_64-6.1", "arm64-6.12")
def test_a_user_function_that_is_killed_keeps_its_time(guest):
    check_killed_function(guest.profile, program_in(guest), "TERM")


@pytest.mark.guests("x86_64-6.1", "arm64-6.12")
def test_dwarf_sees_through_return_probes(guest):
    check_callers_inside_timed_calls(profiler_of(guest), program_in(guest), "--user-unwinder",
                                     "dwarf")
