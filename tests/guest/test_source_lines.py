"""Source lines in the static build, and for a profile taken on another machine."""
import pytest

from support.program import parse_folded, run


def test_the_static_build_has_lines_on_every_architecture(guest):
    result = guest.profile("-U", "-F", 499, "--show-lines", "--", "inlined", 400)
    assert result.under("spin (inlined.c:23)", "repeat (inlined.c:18)", "innermost (inlined.c:12)")


@pytest.mark.guests("x86_64-6.12")
@pytest.mark.parametrize("option, feature", [("--push http://127.0.0.1", "pushing"),
                                             ("--debuginfod", "debuginfod")])
def test_the_static_build_says_what_it_leaves_out(guest, option, feature):
    said = guest.run(f"kprobe-prof -d 1 {option}", status=1).stderr
    assert f"this static build leaves {feature} out" in said


@pytest.mark.vmlinux
@pytest.mark.guests("x86_64-6.12")
def test_a_profile_of_a_kaslr_kernel_and_a_module_gets_its_lines_elsewhere(guest, tmp_path):
    guest.run("insmod /modules/brd.ko rd_nr=1 rd_size=4096")
    try:
        guest.run("kprobe-prof -K -F 499 -o brd.pb.gz -- sh -c 'for i in 1 2 3 4; do "
                  "dd if=/dev/zero of=/dev/ram0 bs=4k count=1024 oflag=direct; done'")
        (tmp_path / "brd.pb.gz").write_bytes(guest.get("brd.pb.gz"))
    finally:
        guest.run("rmmod brd; rm -f brd.pb.gz")
    plain = parse_folded(run("report", tmp_path / "brd.pb.gz").stdout)
    done = run("report", "--vmlinux", guest.kernel.vmlinux(), "--show-lines", "-a",
               tmp_path / "brd.pb.gz")
    stacks = parse_folded(done.stdout)
    frames = [frame for stack in stacks for frame in stack[1:]]
    assert done.stderr == "" and sum(stacks.values()) == sum(plain.values())
    assert sum(" (" in frame for frame in frames) > 0.99 * len(frames)
    for start, end in (("vfs_write (read_write.c:", "_[k]"), ("brd_submit_bio (brd.c:", "_[k]"),
                       ("brd_do_bvec (brd.c:", "_[i]")):
        assert any(frame.startswith(start) and frame.endswith(end) for frame in frames)
