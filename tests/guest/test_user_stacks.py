"""User frames on each architecture. On s390x, user and kernel addresses overlap."""
from support.user_programs import CHAIN, assert_mostly, has_run

SAMPLED = ("-F", 199)


def test_frame_pointers(guest):
    assert_mostly(guest.profile(*SAMPLED, "--", "call_chain", "spin", 500), *CHAIN, share=0.6)


def test_dwarf_from_user_code_through_a_signal(guest):
    result = guest.profile(*SAMPLED, "--user-unwinder", "dwarf", "--",
                           "call_chain_bare", "signal", 500)
    assert_mostly(result, "handler", "inner", share=0.6)


def test_dwarf_from_the_kernel(guest):
    result = guest.profile(*SAMPLED, "-a", "--user-unwinder", "dwarf", "--",
                           "call_chain_bare", "read", 500)
    whole = sum(count for stack, count in result.stacks.items()
                if has_run(stack, (*CHAIN, "read")) and "vfs_read_[k]" in stack)
    assert whole >= 0.6 * result.total > 0, result.stacks
