"""`top`, typed at and read in a real terminal."""
import contextlib
import os
import re
import select
import signal
import subprocess

import pytest

from support.program import PROGRAM, TIMEOUT, background, parse_folded, run, workload
from support.terminal import PROMPT, terminal
from support.timelines import Timeline

HOSTILE = '</script><b>&"'
EVENT = "-e syscalls:sys_enter_getppid"


@pytest.fixture(name="shell")
def open_shell(tmp_path):
    with terminal(tmp_path) as opened:
        yield opened


@pytest.fixture(name="watch")
def workload_watcher(shell):
    """Starts top on two_callers, and gives a function that makes 400 more events."""
    def watch(options="-U", name="worker"):
        process = cleanup.enter_context(
            background(workload("two_callers"), name, stdin=subprocess.PIPE, bufsize=0))
        shell.enter(f"{PROGRAM} top {EVENT} -p {process.pid} {options}")
        shell.wait_for("No events yet")
        shell.press("w")
        shell.wait_for("Whole run")
        return lambda: process.stdin.write(b"\n")

    with contextlib.ExitStack() as cleanup:
        yield watch


def exit_status(shell):
    shell.wait_for(rf"{PROMPT} *\n*\Z")
    shell.enter("echo status $?")
    return int(shell.wait_for(r"status (\d+)")[1])


def total(path):
    return sum(parse_folded(path.read_text()).values())


def test_shares_callers_and_callees(shell, watch):
    watch()()
    shell.wait_for("400 events, none lost")
    shell.wait_for(r"100\.00% +100\.00% +━+ \w*getppid +libc")
    shell.wait_for(r"0\.00% +75\.00% +often +two_callers")

    shell.enter("/repe")
    shell.wait_for(r"Callers of repeat.*\n +75\.00%  often .*\n +25\.00%  seldom")
    shell.press("Tab", "Down", "Enter")
    shell.wait_for(r"Callees of seldom.*\n +100\.00%  main .* 100\.00%  repeat")
    assert "matching" not in shell.screen()


def test_the_cursor_stays_on_its_function(shell, watch):
    work = watch()
    work()
    shell.wait_for("400 events")
    shell.press("End")
    shell.wait_for("Callers of seldom")
    shell.press("t", "Up")
    work()
    shell.wait_for("800 events")
    assert "Callers of often" in shell.screen()
    shell.press("r")
    shell.wait_for("No events yet")


def test_pause_holds_the_screen_and_saves_it_but_counting_goes_on(shell, watch, tmp_path):
    work = watch("-U -o whole.folded")
    work()
    shell.wait_for("400 events")
    shell.press("p")
    shell.wait_for("PAUSED")
    work()
    for name in ("held.folded", "held.html", "held.svg", "held.pb.gz", "held.txt"):
        shell.press("s", "C-u")
        shell.enter(name)
        shell.wait_for(f"Saved {name}")
    assert total(tmp_path / "held.folded") == 400
    assert run("report", tmp_path / "held.pb.gz").stdout == (tmp_path / "held.folded").read_text()
    assert "400 events, none lost" in (tmp_path / "held.svg").read_text()

    shell.press("p")
    shell.wait_for("800 events")
    shell.press("q")
    assert exit_status(shell) == 0
    assert total(tmp_path / "whole.folded") == 800


def test_a_failed_save_says_why_and_asks_again(shell, watch, tmp_path):
    watch()
    shell.press("s")
    shell.wait_for(r"Save as: kprobe-prof-\d+-\d+\.html")
    for name, cause in [("a.png", "cannot tell the format"), ("no/a.svg", "No such file"),
                        ("-", "standard output is this screen")]:
        shell.press("C-u")
        shell.enter(name)
        shell.wait_for(cause)
    shell.press("Escape")
    shell.wait_for("q quit")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name, shown", [(HOSTILE, HOSTILE), ("\033]2;x\007é語\n", "?]2;x?é語?")])
def test_a_hostile_thread_name_stays_text(shell, watch, name, shown):
    watch("-K", name)()
    shell.wait_for("400 events")
    shell.press("t")
    shell.wait_for(rf"100\.00%  {re.escape(shown)} +\(thread\)")
    assert shell.ask("#{pane_title}") != "x"


def test_it_follows_the_windows_size(shell, watch):
    watch()()
    shell.wait_for("400 events")
    shell.resize(20, 4)
    shell.wait_for("Window too small")
    shell.resize(44, 9)
    shell.wait_for(r"Self +Total +Function *\n +100\.00% +100\.00% +\w*getppid")
    shell.resize(150, 40)
    shell.wait_for(r"\A.{144} LIVE(.|\n)*Callees of")


@pytest.mark.parametrize("ending, status", [
    ("q", 0), ("C-c", 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0),
    (signal.SIGUSR1, 128 + signal.SIGUSR1), (signal.SIGSEGV, 128 + signal.SIGSEGV),
    ("C-\\", 128 + signal.SIGQUIT)])
def test_every_ending_restores_the_terminal(shell, watch, ending, status):
    before = shell.modes()
    shell.enter("ulimit -c 0")
    watch("-K")
    assert shell.modes() != before
    if isinstance(ending, str):
        shell.press(ending)
    else:
        os.kill(shell.foreground_pid(), ending)
    assert exit_status(shell) == status
    assert shell.modes() == before


def test_suspending_gives_the_terminal_back_and_loses_nothing(shell, watch):
    before = shell.modes()
    work = watch()
    during = shell.modes()
    shell.press("C-z")
    shell.wait_for("Stopped")
    assert shell.modes() == before
    work()
    shell.enter("fg")
    shell.wait_for("400 events, none lost")
    assert shell.modes() == during


def test_closing_the_terminal_ends_it_and_keeps_the_profile(shell, watch, tmp_path):
    watch("-K -o kept.folded")()
    shell.wait_for("400 events")
    process = os.pidfd_open(shell.foreground_pid())
    shell.tmux("new-window", ";", "kill-window", "-t", ":0")
    assert select.select([process], [], [], TIMEOUT)[0]
    os.close(process)
    assert total(tmp_path / "kept.folded") == 400


def test_a_command_keeps_off_the_screen_and_leaves_its_table_and_status(shell):
    script = f"echo noise$$; cat; echo | {workload('two_callers')} worker; exit 3"
    shell.enter(f"{PROGRAM} top {EVENT} -U --comm worker -- sh -c '{script}' 2>errors")
    shell.wait_for(r"75\.00% +300 +often")
    assert exit_status(shell) == 3
    assert not re.search(r"noise\d", shell.tmux("capture-pane", "-p", "-S", "-"))


def test_warnings_show_on_the_screen_and_again_at_the_end(shell):
    shell.enter(f"{PROGRAM} top -K -e 'syscalls:sys_enter_getp*id' --where 'pid == 0' -- sleep 999")
    shell.wait_for("^ Warning: left out 2 of the 3 matches")
    shell.press("q")
    shell.wait_for("^kprobe-prof: warning: left out 2 of the 3 matches")


def test_losses_show_on_the_screen_and_their_remedy_at_the_end(shell):
    busy = "sh -c 'while :; do ls -l /proc/self/; done'"
    shell.enter(f"{PROGRAM} top -e kmem:kmem_cache_alloc --map-size 1 -- {busy}")
    shell.wait_for(r"^ Last \d+ s: [\d,]+ events, [\d,]+ lost \(")
    shell.enter("/lost")
    shell.wait_for(r"% .*\[lost: maps full\]")
    shell.press("q")
    shell.wait_for("raise --map-size")


@pytest.mark.parametrize("line, status, message", [
    ("{} top > file", 2, "top needs a terminal"),
    ("{} top < /dev/null", 2, "top needs a terminal"),
    ("{} top make", 2, "unexpected 'make'; to profile a program, put -- before it"),
    ("TERM=dumb {} top", 1, "cannot draw on a terminal of type 'dumb'"),
    ("TERM=unheard-of {} top", 1, "cannot draw on a terminal of type 'unheard-of'"),
    ("{} top -o no/a.svg", 1, "no/a.svg"),
    ("{} top -- /no/such", 1, "no command '/no/such'")])
def test_what_stops_it_is_said_on_an_untouched_terminal(shell, line, status, message):
    before = shell.modes()
    shell.enter(line.format(PROGRAM))
    shell.wait_for(f"^kprobe-prof: .*{re.escape(message)}")
    assert exit_status(shell) == status
    assert shell.modes() == before


def test_lock_waits_have_their_hits_and_durations(shell):
    shell.enter(f"{PROGRAM} top -K -e lock-wait -- sh -c "
                f"'{workload('map_and_unmap')} 1000; sleep 60'")
    shell.wait_for("Hits +Mean +p50 +p99 +Max +Function")
    shell.wait_for(r"% +[1-9][\d,]*( +[\d.]+ [num]?s){4} +\[rwsem write mmap_lock\]")
    shell.press("q")


def test_during_shows_a_call_while_it_hangs(shell):
    shell.enter(f"{PROGRAM} top -K -e off-cpu --during syscall:clock_nanosleep --slower 100ms -- "
                f"{workload('requests')} w1 w600000")
    shell.wait_for(r"--during syscall:clock_nanosleep(?s:.*)% .* do_nanosleep")
    shell.press("q")


def test_field_values_of_a_uprobe(shell):
    probed = workload("probed")
    with background(probed, 100, "wait", stdin=subprocess.PIPE, bufsize=0) as process:
        shell.enter(f"{PROGRAM} top -e uprobe:{probed}:take_order --split arg0:string "
                    "--comm probed")
        shell.wait_for("No events yet")
        shell.press("w")
        shell.wait_for("Whole run")
        process.stdin.write(b"\n")
        shell.wait_for(r"66\.67% .*\[arg0=tea\].*\n.*33\.33% .*\[arg0=cake.\?\?\[2J\? 1\]")


def test_outstanding_memory_does_not_add_up_over_windows(shell, tmp_path):
    shell.enter(f"{PROGRAM} top -K -e kmem-live -o whole.pb.gz -- sh -c "
                f"'sleep 60 | {workload('kernel_memory')} hold 123 0 >/dev/null'")
    shell.wait_for("sk_prot_alloc")
    shell.press("w")
    shell.wait_for(r"Whole run.*\b[2-9](\.\d+)? s")
    shell.press("q")
    exit_status(shell)
    stacks = parse_folded(run("report", tmp_path / "whole.pb.gz", "--value", "hits").stdout)
    assert [count for stack, count in stacks.items() if stack[-2] == "sk_prot_alloc"] == [123]


def test_the_whole_run_is_written_with_its_timeline(shell, tmp_path):
    shell.enter(f"{PROGRAM} top {EVENT} -K --timeline -o top.pb.gz -- "
                f"sh -c '$0 300; sleep 1.2; $0 500' {workload('getppid')}")
    shell.wait_for("wrote top.pb.gz")
    assert Timeline(tmp_path / "top.pb.gz").by_cell("getppid").total() == 800
    later = run("report", tmp_path / "top.pb.gz", "--from", 1.1)
    assert sum(parse_folded(later.stdout).values()) == 500
