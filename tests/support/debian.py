"""Debian packages of any architecture, unpacked into a cache and never installed.

As a program, `debian.py ARCHITECTURE PACKAGE...` prints the folder that holds those packages.
"""
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kprobe-prof"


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

    def kernel_behind(self, meta_package: str) -> str:
        words = self.run("apt-cache", "depends", meta_package).split()
        return words[words.index("Depends:") + 1]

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
    """A root with the files of these packages, without their dependencies."""
    digest = hashlib.sha256(" ".join(sorted(packages)).encode()).hexdigest()[:8]
    return cached(f"root-{architecture}-{digest}", architecture,
                  lambda apt, root: apt.unpack(root, *packages))


if __name__ == "__main__":
    print(unpacked(*sys.argv[1:]))
