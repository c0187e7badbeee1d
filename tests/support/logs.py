"""A kernel log in the forms in which people pass one on, and what `decode` adds to it."""
import html
import os
import re
from functools import partial
from typing import Any, Callable

from support.pprof import Line
from support.program import run

PREFIXES = ["Dec 25 19:01:02 pc kernel: ", "> > ", "2026-12-25T19:01:02+00:00 lr kernel[0]: ",
            "<4>[ 4242.000001][ T77] "]
FORMS: list[Callable[[str], str]] = [
    lambda log: log.replace("\n", "\r\n"),
    lambda log: "\ufeff" + log,
    lambda log: re.sub(r"\S+", "\x1b[1;31m\\g<0>\x1b[0m", log),
    lambda log: html.escape(log).replace(" ", "\u00a0"),
    lambda log: re.sub(r"[][_<>]", r"\\\g<0>", log),
    *(partial(re.compile(r"(?m)^(?=.)").sub, prefix) for prefix in PREFIXES)]


def additions(log: str, *options: Any, warning: str = "") -> list[str]:
    """What `decode` puts at the end of each line. It must keep every line whole."""
    done = run("decode", *options, input=log.encode(), text=False)
    said = done.stderr.decode()
    assert warning in said and bool(warning) == bool(said), said
    before = log.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    after = done.stdout.decode().split("\n")
    assert len(before) == len(after) and all(map(str.startswith, after, before)), after
    return [new[len(old):].strip() for old, new in zip(before[:-1], after)]


def additions_in_every_form(log: str, *options: Any) -> list[str]:
    plain = additions(log, *options)
    for form in FORMS:
        assert additions(form(log), *options) == plain, form(log)
    return plain


def source_lines(text: str, function: str, separator: str = ", ") -> list[Line]:
    """From "FILE:LINE in INLINED, FILE:LINE"."""
    parts = (re.fullmatch(r"(.*):(\d+)(?: in (.*))?", part) for part in text.split(separator))
    return [Line(part[3] or function, os.path.normpath(part[1]), int(part[2])) if int(part[2])
            else Line(part[3] or function, "", 0) for part in parts if part]
