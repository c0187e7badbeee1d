"""Names on real kernels: modules, BPF programs, and what hides them."""
import contextlib
import signal
import string
import subprocess

import pytest

from support import kernel_files
from support.kernel_names import (Churn, disagreements, frames_in, questions_about, ranges_in,
                                  still_loaded)

USE_BRD = "dd if=/dev/zero of=/dev/ram0 bs=4k count=1024 oflag=direct 2>/dev/null"
LOAD_BRD = "insmod /modules/brd.ko rd_nr=1 rd_size=4096"


@contextlib.contextmanager
def undoing(guest, script, undo):
    guest.run(script)
    try:
        yield
    finally:
        guest.run(undo, status=None)


def sysctl(guest, name, value):
    before = guest.run(f"sysctl -n {name}").stdout.strip()
    return undoing(guest, f"sysctl -w {name}={value}", f"sysctl -w {name}={before}")


def base_of(guest, module):
    return int(guest.run(f"grep '^{module} ' /proc/modules").stdout.split()[5], 16)


def wait_until_idle(guest, running):
    """Until the profiler sleeps, which it does only when it has dealt with every change."""
    guest.run(f"until grep -q '^State:.S' /proc/{running.job.pid}/status; do sleep 0.05; done")


@contextlib.contextmanager
def dummy_at(guest, address):
    """Loads renamed copies of dummy.ko until one gets that address. They fill any lower holes."""
    unsigned = guest.kernel.module("dummy").removesuffix(b"~Module signature appended~\n")
    with contextlib.ExitStack() as loaded:
        for name in (f"dumm{letter}" for letter in string.ascii_lowercase):
            guest.put("/modules/copy.ko", unsigned.replace(b"dummy", name.encode()))
            guest.run("insmod /modules/copy.ko numdummies=0")
            base = base_of(guest, name)
            # vmalloc hands out a freed range again only after a purge, which a load causes.
            if base > address:
                guest.run(f"rmmod {name}")
                continue
            loaded.callback(guest.run, f"rmmod {name}")
            if base == address:
                yield
                return
    pytest.fail("no module took that address")


@pytest.mark.guests("x86_64-6.1", "x86_64-6.12", "s390x-6.1")
def test_a_removed_module_keeps_its_name_when_another_takes_its_address(guest):
    with guest.recording("-K", "-F", 499, "--comm", "dd", "-o", "removed.pb.gz") as running:
        with undoing(guest, LOAD_BRD, "rmmod brd"):
            wait_until_idle(guest, running)
            address = base_of(guest, "brd")
            text = int(guest.get("/sys/module/brd/sections/.text"), 16)
            guest.run(f"{USE_BRD}; {USE_BRD}")
        with dummy_at(guest, address):
            wait_until_idle(guest, running)
            profile = running.stop()
    assert profile.under("brd_submit_bio")
    frames, stubs = frames_in(guest.get("removed.pb.gz")), range(0)
    if guest.name.startswith("s390x"):
        # s390 puts a module's call stubs before its text, and gives them no symbols.
        stubs = range(address, text)
        # Under QEMU, brd may now hang when it is loaded again, even with no profiler running.
        guest.emulator.stop()
    assert not [frame for frame in frames if frame.name.startswith("dumm")]
    assert not [frame for frame in frames
                if frame.name.startswith("[unknown") and frame.address not in stubs]


def test_every_frame_agrees_with_the_kernel_and_with_a_snapshot(guest, tmp_path):
    with undoing(guest, "", "rmmod brd; rm -r saved all.pb.gz"):
        with guest.recording("-K", "-F", 499, "--comm", "dd,ls", "-o", "all.pb.gz") as running:
            guest.run(f"{LOAD_BRD}; {USE_BRD}; ls -lR /proc/sys/net >/dev/null")
            running.stop()
        frames = frames_in(guest.get("all.pb.gz"))
        base = base_of(guest, "brd")
        # The kernel names call stubs after the function before them, and we do not.
        plt = guest.run("cd /sys/module/brd/sections; cat .plt .stubs", status=None).stdout
        stubs = range(int(plt, 16), int(plt, 16) + 4096) if plt else range(0)
        frames = [one for one in frames if one.name != "[unknown]" or one.address not in stubs]
        frames = still_loaded(frames)
        answers = guest.run("kernel_says", stdin=questions_about(frames)).stdout
        archive = guest.run("kprobe-prof snapshot saved; tar -cC saved .", text=False).stdout
        note = guest.get("/sys/module/brd/notes/.note.gnu.build-id")
    subprocess.run(["tar", "-xC", tmp_path], input=archive, check=True)
    assert len(frames) > 50
    assert not disagreements(frames, answers, (tmp_path / "proc/kallsyms").read_text())
    assert {(frame.build_id, frame.mapping.start) for frame in frames
            if frame.owner == "brd"} == {(note[-20:].hex(), base)}

    kernel_files.check({frame.address - frame.is_return:
                        f"{frame.name}+{frame.offset - frame.is_return:#x} {frame.owner}"
                        for frame in frames if frame.name != "[unknown]"}, "--sysroot", tmp_path)
    assert (tmp_path / "proc/kcore").stat().st_size < 4096, "more than its headers"


@pytest.mark.guests("arm64-6.12")
def test_call_stubs_are_not_named_live_or_in_a_snapshot(guest):
    with undoing(guest, LOAD_BRD, "rmmod brd; rm -r saved"):
        stubs = int(guest.get("/sys/module/brd/sections/.plt"), 16)
        guest.run("kprobe-prof snapshot saved")
        for option in ("", "--sysroot saved"):
            before, inside = kernel_files.parse_answers(
                guest.run(f"kprobe-prof resolve {option} {stubs - 4:x} {stubs:x}").stdout)
            assert before.endswith(" brd") and inside == kernel_files.UNKNOWN


@pytest.mark.guests("x86_64-6.1")
def test_a_module_from_before_the_run_and_one_too_large_to_walk_are_named(guest):
    guest.put_module("xfs")
    load = LOAD_BRD
    # xfs needs these where they are modules.
    needed = [name for name in ("crc32c_generic", "libcrc32c") if guest.kernel.module(name)]
    for name in needed:
        guest.put_module(name)
        load += f"; insmod /modules/{name}.ko"
    with undoing(guest, load, f"rmmod xfs brd {' '.join(reversed(needed))}"):
        with guest.recording("-K", "-e", "kmem:kmalloc", "-e", "kmem:mm_page_alloc", "--comm",
                             "dd,mount") as running:
            guest.run("insmod /modules/xfs.ko; ! mount -t xfs /dev/ram0 /tmp")
            guest.run(USE_BRD.replace("count=1024", "count=1"))
            profile = running.stop()
    assert profile.under("brd_submit_bio") and profile.under("xfs_init_fs_context")
    assert profile.stats["frames"]["unknown"] == 0


@pytest.mark.guests("x86_64-6.1")
def test_bpf_programs_that_kallsyms_hides_are_named(guest):
    with sysctl(guest, "net.core.bpf_jit_harden", 1), guest.background("bpf_churn 1 100000") as old:
        old.wait_for("loaded")
        assert "_spin_" not in guest.run("tail /proc/kallsyms").stdout
        with guest.recording("-K", "-F", 499) as running:
            guest.run("sleep 0.2")
            old.kill()
            guest.run("bpf_churn 3 200")
            churn = Churn.of(running.stop())
    assert (churn.programs, churn.wrong, churn.unknown) == ({0, 1, 2}, [], 0)


@pytest.mark.guests("x86_64-6.1")
def test_lost_records_cost_names_but_give_no_wrong_one(guest):
    with guest.recording("-K", "-F", 499) as running:
        running.job.send_signal(signal.SIGSTOP)
        addresses = ranges_in(guest.run("taskset 1 bpf_churn 400 2").stdout)
        with guest.background("bpf_churn 1 100000") as job:
            job.wait_for("loaded")
            running.job.send_signal(signal.SIGCONT)
            running.job.wait_for("came and went faster")
            wait_until_idle(guest, running)
            guest.run("sleep 0.3")
            profile = running.stop()
    churn = Churn.of(profile)
    assert len({program.start for program in addresses}) < len(addresses)
    assert not churn.wrong
    assert churn.unknown and 0 in churn.programs


@pytest.mark.guests("x86_64-6.1")
def test_hidden_addresses_are_an_error_with_the_way_out(guest):
    with sysctl(guest, "kernel.kptr_restrict", 2):
        done = guest.run("kprobe-prof snapshot hidden || { test ! -e hidden; exit 7; }", status=7)
    assert done.stderr == ("kprobe-prof: kernel addresses are hidden (kernel.kptr_restrict = 2); "
                           "set it to 1 to name kernel frames\n")


@pytest.mark.vmlinux
@pytest.mark.guests("x86_64-6.12", "arm64-6.12")
def test_a_slid_vmlinux_names_every_text_symbol_as_kallsyms_does(guest, tmp_path):
    kernel_files.lay_out(tmp_path, {name: guest.get(f"/{name}")
                                    for name in ("proc/kallsyms", "sys/kernel/notes")})
    lines = map(str.split, (tmp_path / "proc/kallsyms").read_text().splitlines())
    symbols = [(int(address, 16), name) for address, kind, name, *module in lines
               if not module and kind in "tTwW"]
    addresses = [address for address, _ in symbols]
    anchor = next(address for address, name in symbols if name == "_stext")
    vmlinux = guest.kernel.vmlinux()
    expected = dict(zip(addresses, kernel_files.resolve(addresses, "--sysroot", tmp_path)))

    kernel_files.check(expected, "--sysroot", tmp_path, "--vmlinux", vmlinux)
    kernel_files.check(expected, "--vmlinux", vmlinux, "--anchor", f"_stext={anchor:x}")
    assert sum(answer != kernel_files.UNKNOWN for answer in expected.values()) > 30_000
    if guest.kernel.machine.cpu == "x86_64":
        assert "nmi_restore+0x0 kernel" in expected.values()
        assert kernel_files.segments("--vmlinux", vmlinux)[0][0] != anchor, "no KASLR"
