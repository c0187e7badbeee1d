"""User frames keep the right names as processes, mappings and files come and go."""
import contextlib
import functools
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.program import PROGRAM, ROOT, TIMEOUT, background, profile, recording, run, workload
from support.user_programs import (CHAIN, assert_mostly, build, call, of_thread,
                                   overflow_ring, pinned, weight)

pytestmark = pytest.mark.timed

SAMPLED = ("-U", "-F", 999)
CONTAINER = ("unshare", "--mount", "--pid", "--fork", "--mount-proc")
AMBIGUOUS = "[unknown: code replaced]"


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """Two programs with the same code at the same addresses, under different names."""
    folder = tmp_path_factory.mktemp("twins")
    return [build(folder / name, "-static", f"-Dinner={name}_inner") for name in ("old", "new")]


def shell(script, *arguments):
    return ("sh", "-ec", script, "sh", *arguments)


@contextlib.contextmanager
def waiting(*command):
    """A call_chain that spins once its input is closed."""
    with background(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process


def let_finish(process):
    process.stdin.close()
    assert process.wait(TIMEOUT) == 0


def assert_each_has_its_own_names(result):
    """For twins that ran as the threads `old` and `new`."""
    for name, other in (("old", "new"), ("new", "old")):
        stacks = of_thread(result, name)
        own = sum(count for stack, count in stacks.items() if f"{name}_inner" in stack)
        assert own >= 0.7 * sum(stacks.values()) > 0, result.stacks
        assert not any(f"{other}_inner" in stack for stack in stacks), result.stacks


def test_a_process_from_before_whose_binary_is_deleted(tmp_path):
    program = Path(shutil.copy(workload("call_chain"), tmp_path / "deleted early"))
    with waiting(program, "wait", 150) as process:
        program.unlink()
        with recording(*SAMPLED, "--comm", program.name) as running:
            let_finish(process)
            assert_mostly(running.stop(), *CHAIN)


def test_a_leader_that_ends_before_its_threads():
    with waiting(workload("call_chain"), "orphan", 150) as process:
        with recording(*SAMPLED, "-p", process.pid) as running:
            let_finish(process)
            assert_mostly(running.stop(), "survivor", "outer", "inner")


def test_a_child_that_does_not_exec_has_its_parents_mappings():
    result = profile(*SAMPLED, "--", *shell("(i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done)&"
                                            "wait"))
    assert result.total and result.under("[unknown]") <= 0.05 * result.total, result.stacks


def test_own_mount_and_pid_namespaces(tmp_path, twins):
    """The same path leads to another program outside, and nothing is left once it has ended."""
    shutil.copy(twins[0], tmp_path / "chain")
    script = 'mount -t tmpfs none "$1"; cp "$2" "$1/chain"; exec "$1/chain" spin 300'
    result = profile(*SAMPLED, "--", *CONTAINER, *shell(script, tmp_path, twins[1]))
    assert_mostly(result, "main", "outer", "new_inner")
    assert not result.under("old_inner")


@pytest.mark.parametrize("lower_is_apart", [False, True])
def test_a_container_on_an_overlay(tmp_path, twins, lower_is_apart):
    script = f"""cd "$1"; mount -t tmpfs none .; cd "$1"; mkdir lower upper work root
                 {'mount -t tmpfs none lower' if lower_is_apart else ''}
                 cp "$2" lower/old; cp "$2" lower/new
                 mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none root
                 cp "$3" root/new; chroot root /old spin 150; chroot root /new spin 150"""
    assert_each_has_its_own_names(
        profile(*SAMPLED, "--", *CONTAINER, *shell(script, tmp_path, *twins)))


@pytest.mark.parametrize("replace", ['cp "$2" next; mv next old', 'rm old; cp "$2" old',
                                     'cp "$2" old', 'touch -r old "$2"; cp -p "$2" old'])
def test_a_binary_replaced_mid_run(tmp_path, twins, replace):
    script = f'cp "$1" old; ln -s old new; ./old spin 150; {replace}; ./new spin 150'
    assert_each_has_its_own_names(profile(*SAMPLED, "--", *shell(script, *twins), cwd=tmp_path))


def test_a_binary_overwritten_before_we_could_open_it_has_no_names(tmp_path, twins):
    program = shutil.copy(twins[0], tmp_path / "overwritten")
    with recording(*SAMPLED, "--comm", "overwritten") as running:
        running.process.send_signal(signal.SIGSTOP)
        call(program, "spin", 150)
        shutil.copy2(twins[1], program)
        running.process.send_signal(signal.SIGCONT)
        result = running.stop()
    assert not result.under("new_inner"), result.stacks
    if "fell behind" not in result.stderr:
        assert_mostly(result, "[overwritten]")


@pytest.mark.parametrize("linking, leaves", [("-pie", {"execve"}),
                                             ("-static", {"execve", AMBIGUOUS})])
def test_a_thread_inside_exec_is_not_named_by_the_new_program(tmp_path, twins, linking, leaves):
    """A static program's call to execve is at an address where the next has other code."""
    program = build(tmp_path / "become", linking, source="user/become.c")
    result = profile("-a", "-e", "kmem:kmem_cache_alloc", "--", program, twins[0], "spin", 0)
    assert {[frame for frame in stack if not frame.endswith("_[k]")][-1]
            for stack in result.stacks if "load_elf_binary_[k]" in stack} == leaves


def test_a_reused_pid(twins):
    """In a PID namespace of its own, where the next pid can be chosen."""
    script = 'for p; do echo 499 >/proc/sys/kernel/ns_last_pid; "$p" spin 150 & wait 500; done'
    done = subprocess.run([*CONTAINER, PROGRAM, *map(str, SAMPLED), "--", *shell(script, *twins)],
                          capture_output=True, text=True, timeout=TIMEOUT, check=True)
    named = {(line.split(";")[0], line.rsplit(";")[-1].split()[0])
             for line in done.stdout.splitlines() if "_inner " in line}
    assert named == {("old", "old_inner"), ("new", "new_inner")}, done.stdout


def test_libraries_that_take_turns_at_one_address(tmp_path):
    loader = build(tmp_path / "loader", source="user/load_plugins.c")
    first, second = (build(tmp_path / f"{name}.so", "-shared", "-fPIC", f"-Dwork={name}",
                           source="user/plugin.c") for name in ("aa", "bb"))
    with open(tmp_path / "addresses", "w", encoding="ascii") as addresses:
        result = profile(*SAMPLED, "--", loader, 60, *[first, second, second] * 2, stdout=addresses)
    assert len(set((tmp_path / "addresses").read_text().split())) == 1
    assert weight(result, "main", "plugin", "aa") == pytest.approx(result.total / 3, rel=0.3)
    assert weight(result, "main", "plugin", "bb") == pytest.approx(result.total * 2 / 3, rel=0.2)
    assert not result.under(AMBIGUOUS), result.stacks


def test_lost_records_cost_names_but_give_no_wrong_one(twins):
    """While we are stopped and the rings are full, a process becomes another program."""
    script = 'echo ready; read go; "$1" spin 100; exec "$2" wait 200'
    with waiting(*pinned(), *shell(script, *twins)) as process:
        with recording(*SAMPLED, "--comm", "old,new") as running:
            running.process.send_signal(signal.SIGSTOP)
            overflow_ring()
            os.write(process.stdin.fileno(), b"go\n")
            assert process.stdout.readline() == b"ready\n"
            before = open_files(running.process.pid)
            assert str(twins[1]) not in before
            running.process.send_signal(signal.SIGCONT)
            wait_until(lambda: str(twins[1]) in open_files(running.process.pid))
            let_finish(process)
            result = running.stop()
    assert "fell behind" in result.stderr
    assert set(of_thread(result, "old")) <= {("[unknown]",), (AMBIGUOUS,), ()}, result.stacks
    assert result.under("new", "new_inner") >= 0.7 * result.under("new") > 0, result.stacks


def test_records_lost_just_after_an_exec_do_not_bring_back_the_old_program(tmp_path):
    """The exec is reported and the new mappings are not. Both call getppid at one address."""
    source = tmp_path / "parent.c"
    source.write_text("""
        #include <sys/syscall.h>
        #include <unistd.h>
        __attribute__((noinline)) static void ask(void) { syscall(SYS_getppid); }
        int main(int argc, char **argv) { ask(); return argc > 1 && execv(argv[1], argv + 1); }""")
    # A long path makes it all but sure that the first record to find no room is a mapping's.
    folder = tmp_path.joinpath(*["x" * 250] * 12)
    folder.mkdir(parents=True)
    old, new = folder / "old", folder / "new"
    for program in (old, new):
        call("gcc", "-static", "-o", program, source)
        call("objcopy", "--redefine-sym", f"syscall={program.name}_call", program)
    with recording("-U", "-e", "syscalls:sys_enter_getppid", "--comm", "old,new") as running:
        running.process.send_signal(signal.SIGSTOP)
        call(*pinned(), *["./old", "./new"] * 60, cwd=folder)
        running.process.send_signal(signal.SIGCONT)
        result = running.stop()
    assert "fell behind" in result.stderr and result.under("new") == 60
    assert not result.under("new", "old_call") + result.under("old", "new_call"), result.stacks


def open_files(pid):
    paths = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            paths.add(os.readlink(link))
    return paths


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_files_are_closed_once_nothing_maps_them(tmp_path):
    """A program whose process ends, and a library that a living process unloads."""
    program = str(shutil.copy(workload("call_chain"), tmp_path / "short lived"))
    library = str(build(tmp_path / "plugin.so", "-shared", "-fPIC", source="user/plugin.c"))
    script = ("import _ctypes, sys; handle = _ctypes.dlopen(sys.argv[1]); "
              "print('ready', flush=True); input(); _ctypes.dlclose(handle); input()")
    with recording(*SAMPLED, "--comm", "short lived") as running:
        with waiting(program, "wait", 50) as process, \
                waiting("/usr/bin/python3", "-c", script, library) as loader:
            wait_until(lambda: {program, library} <= open_files(running.process.pid))
            let_finish(process)
            os.write(loader.stdin.fileno(), b"unload\n")
            wait_until(lambda: not {program, library} & open_files(running.process.pid))
        assert_mostly(running.stop(), *CHAIN, share=0.5)


def test_running_out_of_descriptors_costs_only_names(tmp_path):
    limit = 80 + 4 * os.cpu_count()
    script = 'for i in $(seq $1); do cp /bin/sleep $i; ./$i 0.5 & done; wait'
    command = shlex.join([str(PROGRAM), "-U", "-o", "out.folded", "--", *shell(script, str(limit))])
    done = subprocess.run(["sh", "-c", f"ulimit -n {limit}; exec {command}"], cwd=tmp_path,
                          capture_output=True, text=True, timeout=TIMEOUT, check=True)
    assert "ulimit -n" in done.stderr and (tmp_path / "out.folded").exists()


def test_mapped_files_leave_descriptors_for_the_probes_and_the_hot_one_is_named(tmp_path):
    limit = 160 + 4 * os.cpu_count()
    library = build(tmp_path / "plugin.so", "-shared", "-fPIC", source="user/plugin.c")
    copies = [shutil.copy(library, tmp_path / f"{number}.so") for number in range(limit)]
    # The first to be loaded lies highest, and so is the last that /proc lists.
    script = ("import ctypes, sys; first, *_ = map(ctypes.CDLL, sys.argv[1:]); "
              "print('ready', flush=True); sys.stdin.read(); first.plugin(500)")
    events = run("list", "syscalls:sys_enter_*").stdout
    events = [f"-e{name}" for name in re.findall(r"syscalls:\w+", events)[:33]]
    restrict = functools.partial(resource.setrlimit, resource.RLIMIT_NOFILE, (limit, limit))
    with waiting("/usr/bin/python3", "-c", script, *copies) as process, \
            recording("-U", "-ecpu", *events, "-p", process.pid, preexec_fn=restrict) as running:
        let_finish(process)
        result = running.stop()
    assert len(events) == 33 and "ulimit -n" in result.stderr
    assert weight(result, "plugin", "work") > 20, result.stacks


@pytest.mark.parametrize("forks, mode", [(600, "change"), (400, "idle")])
def test_a_fork_does_not_cost_a_copy_of_its_parents_mappings(tmp_path, forks, mode):
    call("/usr/bin/time", "-f", "%M", "-o", tmp_path / "peak", PROGRAM, "-U", "-o",
         tmp_path / "out.folded", "--", workload("fork_often"), forks, mode)
    assert int((tmp_path / "peak").read_text()) < 30 * 1024


def test_the_whole_machine_during_a_build_names_the_file_of_99_percent_of_leaves(tmp_path):
    objects = [tmp_path / "obj" / source.relative_to(ROOT).with_suffix(".o")
               for source in sorted((ROOT / "user" / "util").glob("*.c"))]
    environment = {"PATH": "/usr/bin:/bin:/usr/sbin"}
    with recording(*SAMPLED) as running:
        call("make", "-j2", f"BUILD={tmp_path}", "GENERATED=", *objects, cwd=ROOT, env=environment)
        result = running.stop()
    leaves = {stack: count for stack, count in result.stacks.items()
              if len(stack) > 1 and not stack[-1].startswith("[lost")}
    unknown = {stack: count for stack, count in leaves.items() if stack[-1].startswith("[unknown")}
    assert result.under("cc1") > 100
    assert sum(unknown.values()) <= 0.01 * sum(leaves.values()), unknown
