"""A shell in a terminal that tests can type in and read: tmux, on a private socket."""
import contextlib
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator

from support.program import TIMEOUT

PROMPT = "ready>"
POLL_SECONDS = 0.03


class Terminal:
    def __init__(self, socket: Path) -> None:
        self.socket = socket

    def tmux(self, *arguments: Any) -> str:
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *arguments]
        return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE,
                              encoding="utf-8", env={**os.environ, "LC_ALL": "C.UTF-8"}).stdout

    def press(self, *keys: str) -> None:
        """Takes tmux's names: "q", "Enter", "C-z"."""
        self.tmux("send-keys", *keys)

    def enter(self, line: str) -> None:
        self.tmux("send-keys", "-l", "--", line)
        self.press("Enter")

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-J")

    def wait_for(self, pattern: str) -> re.Match[str]:
        deadline = time.monotonic() + TIMEOUT
        while not (found := re.search(pattern, screen := self.screen(), re.MULTILINE)):
            assert time.monotonic() < deadline, f"no {pattern!r} in:\n{screen}"
            time.sleep(POLL_SECONDS)
        return found

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def ask(self, fields: str) -> str:
        return self.tmux("display-message", "-p", fields).strip()

    def modes(self) -> str:
        """All that a full-screen program changes, and must put back."""
        settings = subprocess.run(["stty", "-g", "-F", self.ask("#{pane_tty}")], check=True,
                                  capture_output=True, text=True).stdout
        return self.ask("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}") + " " + settings

    def foreground_pid(self) -> int:
        """The leader of the job that has the terminal."""
        status = Path(f"/proc/{self.ask('#{pane_pid}')}/stat").read_text()
        return int(status.rpartition(")")[2].split()[5])


@contextlib.contextmanager
def terminal(folder: Path, columns: int = 100, rows: int = 30) -> Iterator[Terminal]:
    """The shell is dash, which, unlike bash, repairs nothing that a program leaves behind."""
    with tempfile.TemporaryDirectory() as short_path:
        opened = Terminal(Path(short_path) / "socket")
        opened.tmux("new-session", "-d", "-x", columns, "-y", rows, "-c", folder,
                    "env", f"PS1={PROMPT} ", "TERM=screen", "dash")
        try:
            opened.wait_for(PROMPT)
            yield opened
        finally:
            opened.tmux("kill-server")
