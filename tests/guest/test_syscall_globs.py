"""Globs that match many system calls, on other kernels."""
import pytest


@pytest.mark.guests("x86_64-6.1", "arm64-6.12", "powerpc64le")
def test_a_wide_glob_counts_only_native_calls(guest):
    result = guest.profile("-K", "-e", "syscalls:sys_*_write*,syscalls:sys_*_get*", "--",
                           "call_32_bit")
    for direction in "enter", "exit":
        assert result.under(f"syscalls:sys_{direction}_writev") == 7
        assert result.under(f"syscalls:sys_{direction}_getpid") == 0
    # Before Linux 6.12, only raw_syscalls:* has a kernel stack.
    assert all(len(stack) > 2 for stack in result.stacks)
