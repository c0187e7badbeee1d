"""Debian packages of any architecture, unpacked into a cache and never installed.

As a program, `debian.py ARCHITECTURE PACKAGE...` prints the folder that holds those packages.
"""
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kprobe-prof"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# What the guests run, whatever the machine does.
DEBIAN_12 = ("bookworm", "bookworm-security")


class Apt:
    """The machine's package sources, with a private state for one architecture."""

    def __init__(self, folder: Path, architecture: str):
        self.folder = folder
        (folder / "lists/partial").mkdir(parents=True)
        (folder / "status").touch()
        (folder / "apt.conf").write_text(f"""
            Dir::State "{folder}"; Dir::State::status "{folder}/status"; Dir::Cache "{folder}";
            #clear APT::Architectures;
            #clear APT::Update;
            APT::Architecture "{architecture}"; APT::Architectures {{ "{architecture}"; }};
            Acquire::Languages "none"; Acquire::Retries "3";
        """.replace("    ", ""))
        self.run("apt-get", "update")

    def run(self, tool: str, *arguments: str) -> str:
        done = subprocess.run([tool, "-c", "apt.conf", *arguments], cwd=self.folder, check=False,
                              env={**os.environ, "LC_ALL": "C"}, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{tool} {' '.join(arguments)} failed:\n{done.stderr}")
        return done.stdout

    def mirror(self, suite: str) -> str | None:
        label = "Debian-Security" if suite.endswith("-security") else "Debian"
        found = self.run("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Label: {label}")
        return next(iter(found.split()), None)

    def switch_to(self, *suites: str) -> None:
        """Takes packages from these suites of the machine's Debian mirrors, and no other source."""
        if not self.mirror(suites[0]):
            raise RuntimeError("this machine's apt sources have no mirror of Debian; add one")
        # An older release's security updates leave out some architectures.
        (self.folder / "sources.list").write_text("".join(
            f"deb [signed-by={KEYRING}] {mirror} {suite} main\n"
            for suite in suites if (mirror := self.mirror(suite))))
        with (self.folder / "apt.conf").open("a") as settings:
            settings.write(f'Dir::Etc::SourceList "{self.folder}/sources.list";\n'
                           'Dir::Etc::SourceParts "-";\n')
        self.run("apt-get", "update")

    def kernel_behind(self, package: str) -> list[str]:
        """The packages of a kernel. After Debian 12, its image and its modules are apart."""
        needs = re.findall(r"Depends: (linux-(?:image|binary|modules)-\S+)",
                           self.run("apt-cache", "depends", package))
        return [part for need in needs for part in (need, *self.kernel_behind(need))]

    def download(self, *packages: str) -> list[Path]:
        self.run("apt-get", "download", *packages)
        return sorted(self.folder.glob("*.deb"))

    def unpack(self, root: Path, *packages: str) -> None:
        for archive in self.download(*packages):
            subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)


def cached(name: str, architecture: str, fill: Callable[[Apt, Path], None]) -> Path:
    """The cache's folder of that name. One process fills it, and it appears whole or not at all."""
    entry, scratch = CACHE / name, CACHE / f".{name}.partial"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f".{name}.lock", "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not entry.exists():
            print(f"  FETCH   {entry}", file=sys.stderr)
            shutil.rmtree(scratch, ignore_errors=True)
            (scratch / "root").mkdir(parents=True)
            fill(Apt(scratch / "apt", architecture), scratch / "root")
            (scratch / "root").rename(entry)
            shutil.rmtree(scratch)
    return entry


def unpacked(architecture: str, *packages: str) -> Path:
    """A root with the files of these packages of Debian 12, without their dependencies."""
    def fill(apt: Apt, root: Path) -> None:
        apt.switch_to(*DEBIAN_12)
        apt.unpack(root, *packages)

    digest = hashlib.sha256(" ".join(sorted(packages)).encode()).hexdigest()[:8]
    return cached(f"root-{architecture}-{digest}", architecture, fill)


def busybox(architecture: str) -> Path:
    return unpacked(architecture, "busybox-static") / "bin/busybox"


if __name__ == "__main__":
    print(unpacked(*sys.argv[1:]))
