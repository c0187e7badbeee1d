"""User frames on each architecture. On s390x, user and kernel addresses overlap."""
from support.user_programs import CHAIN, assert_mostly, has_run

SAMPLED = ("-F", 199)
MILLISECONDS = 400


def by_dwarf(guest, mode):
    return guest.profile(*SAMPLED, "-a", "--user-unwinder", "dwarf", "--",
                         "call_chain_bare", mode, MILLISECONDS)


def test_frame_pointers(guest):
    result = guest.profile(*SAMPLED, "--", "call_chain", "spin", MILLISECONDS)
    assert_mostly(result, *CHAIN, share=0.5)


def test_dwarf_through_a_signal_handler(guest):
    result = by_dwarf(guest, "signal")
    assert_mostly(result, "handler", "inner", share=0.5)
    assert_mostly(result, "main", "outer", "raise", share=0.5)


def test_dwarf_from_the_kernel(guest):
    result = by_dwarf(guest, "read")
    whole = sum(count for stack, count in result.stacks.items()
                if has_run(stack, (*CHAIN, "read")) and "vfs_read_[k]" in stack)
    assert whole >= 0.5 * result.stats["recorded"] > 0, result.stacks


def test_dwarf_from_the_vdso(guest):
    assert_mostly(by_dwarf(guest, "clock"), *CHAIN, "clock_gettime", share=0.5)
