"""User frames on each architecture. On s390x, user and kernel addresses overlap."""
import pytest

from support.user_programs import CHAIN, CODE_CHANGES, assert_mostly, assert_runs_only, has_run

SAMPLED = ("-F", 199)
MILLISECONDS = 400
OTHER_ARCHITECTURES = pytest.mark.guests("arm64-6.12", "s390x-6.1", "powerpc64le")


def by_dwarf(guest, mode):
    return guest.profile(*SAMPLED, "-a", "--user-unwinder", "dwarf", "--",
                         "call_chain_bare", mode, MILLISECONDS)


def test_frame_pointers(guest):
    result = guest.profile(*SAMPLED, "--", "call_chain", "spin", MILLISECONDS)
    assert_mostly(result, *CHAIN, share=0.5)


@OTHER_ARCHITECTURES
def test_dwarf_through_a_signal_handler(guest):
    result = by_dwarf(guest, "signal")
    assert_mostly(result, "handler", "inner", share=0.5)
    assert_mostly(result, "main", "outer", "raise", share=0.5)


def test_dwarf_from_the_kernel(guest):
    result = by_dwarf(guest, "read")
    whole = sum(count for stack, count in result.stacks.items()
                if has_run(stack, (*CHAIN, "syscall")) and "vfs_read_[k]" in stack)
    assert whole >= 0.5 * result.stats["recorded"] > 0, result.stacks


@OTHER_ARCHITECTURES
def test_dwarf_from_the_vdso(guest):
    assert_mostly(by_dwarf(guest, "clock"), *CHAIN, "clock_gettime", share=0.5)


@pytest.mark.guests("x86_64-6.1", "x86_64-6.12")
def test_files_on_an_overlay(guest):
    """One kernel reports the overlay's inode for a mapping, and the other the layer's."""
    guest.put_module("overlay")
    guest.put("/tmp/overlay.sh", f"""
        mkdir -p layers; mount -t tmpfs none layers; cd layers; mkdir lower upper work root
        mount -t tmpfs none lower; cp "$(which call_chain)" lower/below; cp lower/below lower/above
        mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none root
        chmod 700 root/above
        for name in below above; do chroot root /$name spin {MILLISECONDS // 2}; done""")
    guest.run("insmod /modules/overlay.ko")
    try:
        result = guest.profile(*SAMPLED, "-U", "--", "unshare", "-m", "sh", "-e", "overlay.sh")
    finally:
        guest.run("rmmod overlay", status=None)
    assert result.under("below", "inner") and result.under("above", "inner"), result.stacks


@pytest.mark.parametrize("way", ["move-memory", "move-file", "grow-file", "sharer-maps"])
def test_code_that_changes_with_no_perf_record(guest, way):
    if guest.name.startswith("s390x") and not way.startswith("sharer"):
        pytest.skip("this kernel has no BTF, without which mremap cannot be seen")
    result = guest.profile(*SAMPLED, "-U", "--", "sh", "-c", f"exec change_code {way} </dev/null")
    assert_runs_only(result, CODE_CHANGES[way])
