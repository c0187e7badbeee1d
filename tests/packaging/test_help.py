"""The manual page and the completion say what --help says."""
import os
import re
import shlex

import pytest

from support.program import run
from support.tools import output_of

COMMANDS = ["top", "report", "diff", "resolve", "decode", "segments", "snapshot", "list",
            "check"]


def options_of(*command):
    return re.findall(r"^  (?:-., |    )(--\S+)", run(*command, "--help").stdout, re.MULTILINE)


def complete(prefix, line):
    """What bash offers at the end of the line. It splits words at colons and equals signs."""
    line = f"{prefix}/bin/kprobe-prof {line}"
    words = re.findall(r"[:=]|[^ :=]+|(?<= )$", line)
    return sorted(output_of("bash", "-c", f"""
        . /usr/share/bash-completion/bash_completion
        . {prefix}/share/bash-completion/completions/kprobe-prof
        compopt() {{ :; }}
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _kprobe_prof
        echo "${{COMPREPLY[*]}}" """, cwd=prefix).split())


def test_the_manual_has_every_word_of_every_help(prefix):
    page = output_of("man", "--warnings", "-l", prefix / "share/man/man1/kprobe-prof.1",
                     env={**os.environ, "MANWIDTH": "200", "LC_ALL": "C.UTF-8"})
    assert page.startswith("KPROBE-PROF(1)") and "troff:" not in page
    words = " ".join(page.replace(":", "").split())
    for command in ["", *COMMANDS]:
        assert " ".join(run(*command.split(), "--help").stdout.replace(":", "").split()) in words


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_completion_offers_every_option(prefix, command):
    assert complete(prefix, f"{command} --") == sorted(options_of(*command.split()))


@pytest.mark.parametrize("line, offered", [
    ("", sorted(COMMANDS)),
    ("--event=off", ["off-cpu"]),
    ("-e sched:sched_swit", ["sched_switch"]),
    ("-e usd", ["usdt:"]),
    ("-e uprobe:./bin/kprobe-p", ["./bin/kprobe-prof:"]),
    ("-e uprobe:/bin/bash:execute_command_i", ["execute_command_internal"]),
    ("-e usdt:/usr/bin/python3:gc__s", ["gc__start"]),
    ("-e syscall:fdatas", ["fdatasync"]),
    ("-e call:/bin/bash:execute_command_i", ["execute_command_internal"]),
    ("--during ", ["call:", "syscall:"]),
    ("--during syscall:fdatas", ["fdatasync"]),
    ("--user-unwinder ", ["dwarf", "fp"]),
    ("-d ", []),
    ("-o inc", ["include"]),
    ("report inc", ["include"]),
])
def test_completion_offers_commands_and_values(prefix, line, offered):
    assert complete(prefix, line) == offered
