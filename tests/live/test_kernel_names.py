"""Names of the running kernel's code, BPF programs that come and go included."""
import itertools
import stat
import subprocess
from pathlib import Path

from support import kernel_files
from support.kernel_names import Churn, disagreements, frames_in, questions_about, ranges_in
from support.program import PROGRAM, background, profile, recording, run, workload

LEAST_CAPABILITIES = ["setpriv", "--bounding-set=-all,+bpf,+perfmon,+syslog", "--inh-caps=-all"]
LONG_MS = 100_000


def resident_program():
    return background(workload("bpf_churn"), 1, LONG_MS, stdout=subprocess.PIPE, text=True)


def test_twenty_bpf_programs_in_turn_each_get_their_own_name(tmp_path):
    with open(tmp_path / "addresses", "w", encoding="ascii") as output:
        churn = Churn.of(profile("-K", "-F", 999, "--", workload("bpf_churn"), 20, 150,
                                 stdout=output))
    # The JIT starts each program at a random offset in its block of 64 bytes.
    blocks = [{address // 64 for address in program}
              for program in ranges_in((tmp_path / "addresses").read_text())]
    assert any(a & b for a, b in itertools.combinations(blocks, 2)), "no address was reused"
    assert not churn.wrong
    assert churn.programs == set(range(20))
    assert churn.unknown <= 0.005 * (churn.right + churn.unknown)


def test_every_frame_agrees_with_the_kernel(tmp_path):
    with recording("-K", "-F", 999, "-o", tmp_path / "out.pb.gz", "--", "sh", "-c",
                   "head -c 50000000 /dev/urandom | cat >/dev/null; ls -lR /proc/sys >/dev/null"
                   ) as running:
        running.finish()
    # Others' BPF programs may be gone by now.
    frames = [frame for frame in frames_in((tmp_path / "out.pb.gz").read_bytes())
              if frame.owner != "bpf"]
    answers = subprocess.check_output([workload("kernel_says")], input=questions_about(frames),
                                      text=True)
    assert len(frames) > 10
    assert not disagreements(frames, answers, Path("/proc/kallsyms").read_text("utf-8"))
    (build_id,) = {frame.build_id for frame in frames if frame.owner == "kernel"}
    assert len(build_id) >= 32 and bytes.fromhex(build_id) in Path("/sys/kernel/notes").read_bytes()


def test_an_interrupted_instruction_is_no_return_address(tmp_path):
    profile("-K", "-e", "timer:hrtimer_expire_entry", "-o", tmp_path / "out.pb.gz", "--", "dd",
            "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100", "status=none")
    frames = frames_in((tmp_path / "out.pb.gz").read_bytes())
    assert any(not frame.is_return for frame in frames)
    assert {frame.is_return for frame in frames if frame.name == "hrtimer_interrupt"} == {True}


def test_an_older_program_has_its_true_length_without_cap_sys_admin(tmp_path):
    with resident_program() as process:
        (program,) = ranges_in(process.stdout.readline())
        subprocess.run([*LEAST_CAPABILITIES, PROGRAM, "-K", "-F", "999", "-d", "0.5", "-p",
                        str(process.pid), "-o", tmp_path / "out.pb.gz"], check=True)
    frames = [frame for frame in frames_in((tmp_path / "out.pb.gz").read_bytes())
              if frame.address in program]
    assert frames
    for frame in frames:
        assert frame.name == f"bpf_prog_{frame.build_id}_spin_0_longer_than_an_object_name"
        assert frame.mapping == program


def test_a_snapshot_resolves_like_the_running_kernel(tmp_path):
    with resident_program() as process:
        (program,) = ranges_in(process.stdout.readline())
        text = next(row for row in kernel_files.segments() if row[3].endswith(":_stext"))
        addresses = [program.start, program[-1], program.stop, *range(text[0], text[1], 4099)]
        live = kernel_files.resolve(addresses)
        run("snapshot", tmp_path / "saved")
        said = subprocess.check_output([workload("kernel_says")], input=f"{program.start:x}\n",
                                       text=True)
    assert live[0] == said.partition("/")[0] + " bpf"
    assert kernel_files.resolve(addresses, "--sysroot", tmp_path / "saved") == live
    assert live[1].endswith(f"_spin_0_longer_than_an_object_name+{len(program) - 1:#x} bpf")
    assert live[2] == kernel_files.UNKNOWN
    assert stat.S_IMODE((tmp_path / "saved").stat().st_mode) == 0o700
