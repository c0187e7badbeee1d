"""--where and --weight under other verifiers and byte orders, and without BTF or a JIT."""
import pytest


@pytest.mark.guests("x86_64-6.1", "arm64-6.12", "s390x-6.1", "powerpc64le")
def test_integers_and_weights(guest):
    longest = "fd == 9" + "".join(f" && count != {size}" for size in range(101, 132))
    result = guest.profile("-K", "-e", "syscalls:sys_enter_write", "--weight", "count",
                           "--where", longest if guest.name == "x86_64-6.1" else "fd == 9",
                           "--", "known_calls")
    assert (result.total, result.lost) == (sum(range(1, 101)), 0)


@pytest.mark.guests("x86_64-6.12", "s390x-6.1")
def test_strings_and_signs(guest):
    result = guest.profile("-K", "-e", "syscalls:sys_enter_openat", "--where",
                           'filename == "/no/such/file-3" && dfd < 0', "--", "known_calls")
    assert result.total == 10


@pytest.mark.guests("s390x-6.1")
def test_a_string_of_variable_length(guest):
    result = guest.profile("-K", "-e", "sched:sched_process_exec", "--where",
                           'filename ~ "/tmp/*"', "--", "sh", "-c",
                           "ln -sf $(which known_calls) calls; /tmp/calls; known_calls; rm calls")
    assert result.total == 1


def test_split_names_this_architectures_system_calls(guest):
    result = guest.profile("-K", "-e", "raw_syscalls:sys_exit", "--split", "id,ret", "--where",
                           "id == readv", "--", "known_calls")
    assert result.under("[id=readv]", "[ret=-EBADF]") == 100
    assert result.under("[id=readv]") == result.total


@pytest.mark.guests("x86_64-6.1", "s390x-6.1")
def test_split_by_the_most_fields_with_the_most_tests(guest):
    where = " && ".join(['filename ~ "/no/such/*"'] + [f'filename != "{n}"' for n in range(31)])
    result = guest.profile("-K", "-e", "syscalls:sys_enter_openat", "--where", where, "--split",
                           "filename,dfd,flags,mode", "--", "known_calls")
    assert result.under("[filename=/no/such/file-3]", "[dfd=-100]") == 10
