"""Lines added while recording."""
import re

from support.program import parse_folded, profile, run, workload
from support.user_programs import assert_mostly, build, call

HOT = ("spin (inlined.c:23)", "repeat (inlined.c:18)_[i]", "innermost (inlined.c:12)_[i]")
OPTIONS = ("-U", "-F", 999, "--show-lines", "-a")
FILTER = """\
static __attribute__((noinline)) int callee(int x) {
    volatile int sum = x; for (int i = 0; i < 300; i++) sum += i; return sum; }
__attribute__((section("socket"))) int caller(int *packet) {
    return callee(*packet) & 1;
}
"""


def is_hot(stack):
    return stack[-3:] == HOT or stack[-2:] == (HOT[0], "repeat (inlined.c:17)_[i]")


def test_a_deleted_program_without_a_build_id_has_lines(tmp_path):
    program = build(tmp_path / "gone", "-g", "-Wl,--build-id=none", source="inlined.c")
    result = profile(*OPTIONS, "--", "sh", "-c", f"{program} 300; rm {program}")
    assert result.under(*HOT) > 30
    assert sum(count for stack, count in result.stacks.items() if is_hot(stack)) > result.total / 2


def test_lines_are_stored_or_can_be_added_later(tmp_path):
    program = build(tmp_path / "program", "-g", source="inlined.c")
    call("objcopy", "--only-keep-debug", program, tmp_path / "program.debug")
    call("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/program.debug", program)
    live = profile(*OPTIONS, "-o", tmp_path / "with.pb.gz", "--", program, 200)
    run("-U", "-F", 999, "-o", tmp_path / "without.pb.gz", "--", program, 200)
    later = parse_folded(run("report", "--show-lines", "-a", tmp_path / "without.pb.gz").stdout)
    assert live.under(*HOT) and any(stack[-3:] == HOT for stack in later)

    program.unlink()
    assert parse_folded(run("report", "--show-lines", "-a", tmp_path / "with.pb.gz").stdout) \
        == live.stacks


def test_every_window_has_lines_and_a_missing_file_is_named_once(tmp_path):
    bare = build(tmp_path / "bare", source="inlined.c")
    said = run(*OPTIONS, "--interval", "100ms", "-o", tmp_path / "%s.folded", "--", "sh", "-c",
               f"{bare} 400 & {workload('inlined')} 400; wait").stderr
    windows = [parse_folded(path.read_text()) for path in tmp_path.glob("*.folded")]
    spinning = [[frame for stack in window if stack[0] == "inlined" for frame in stack
                 if frame.startswith("spin ") or frame == "spin"] for window in windows]
    assert sum(map(bool, spinning)) >= 3 and not any("spin" in frames for frames in spinning)
    assert len(re.findall(r"DWARF for .*\bbare\b", said)) == 1


def test_bpf_programs_have_lines_after_they_are_unloaded(tmp_path):
    """The two have the same instructions, and so the same tag, but come from different files."""
    for name in ("first", "other"):
        (tmp_path / f"{name}.c").write_text(FILTER.replace("calle", f"{name}_calle"))
        call("clang", "-target", "bpf", "-O2", "-g", "-c", f"{name}.c", cwd=tmp_path)
    result = profile("-K", "-F", 999, "--show-lines", "--", "sh", "-c",
                     f"for one in first other; do {workload('bpf_run')} $one.o 500000; done",
                     cwd=tmp_path)
    result.stacks = {tuple(re.sub(r"^bpf_prog_\w{16}_", "", frame) for frame in stack): count
                     for stack, count in result.stacks.items()}
    for name in ("first", "other"):
        assert_mostly(result, f"{name}_caller ({name}.c:4)", f"{name}_callee ({name}.c:2)",
                      share=0.1)
    assert not any(re.match(r"first.*other\.c|other.*first\.c", frame)
                   for stack in result.stacks for frame in stack)


def test_a_vmlinux_of_another_kernel_is_refused_before_the_run():
    said = run("--vmlinux", workload("inlined"), "-d", 60, status=1).stderr
    assert "is from another build" in said and "profiling" not in said
