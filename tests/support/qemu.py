"""Boots a kernel under QEMU, and talks to the agent in it (tests/guest/agent.c)."""
import socket
import subprocess
from pathlib import Path

from support import debian
from support.kernels import MODULES, Kernel
from support.program import BUILD, ROOT

# Emulation on a busy machine is slow; only a hung guest should ever reach this.
TIMEOUT = 300
CPUS = 2
MEMORY = "1G"
# What the agent's port needs, in the order of loading, where the kernel has it as a module.
DRIVERS = ("virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci",
           "virtio_console")


def initramfs_files(kernel: Kernel) -> dict[str, bytes | None]:
    built = BUILD / "static" / kernel.machine.cpu
    busybox = debian.busybox(kernel.machine.debian_architecture)
    programs = [built / "kprobe-prof", built / "agent", *built.glob("workloads/*")]
    return {
        "init": (ROOT / "tests/guest/init").read_bytes(),
        "bin/busybox": busybox.read_bytes(),
        "etc/passwd": b"root:x:0:0::/tmp:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n",
        **{f"usr/bin/{path.name}": path.read_bytes() for path in programs if path.is_file()},
        **{f"modules/{name}.ko": kernel.module(name) for name in MODULES},
        **{f"drivers/{order}-{name}.ko": kernel.module(name) for order, name in enumerate(DRIVERS)},
    }


def write_initramfs(kernel: Kernel, folder: Path) -> Path:
    root, archive = folder / "root", folder / "initramfs.cpio"
    for name, content in initramfs_files(kernel).items():
        if content is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
    subprocess.run(f"chmod -R 755 . && find . | cpio --quiet -o -H newc -R 0:0 >../{archive.name}",
                   shell=True, cwd=root, check=True)
    return archive


class Emulator:
    """A running QEMU, whose files are in the folder."""

    def __init__(self, kernel: Kernel, folder: Path):
        machine = kernel.machine
        command = [
            f"qemu-system-{machine.emulator or machine.cpu}", *machine.qemu_options.split(),
            "-accel", "tcg", "-smp", str(CPUS), "-m", MEMORY,
            "-nic", "none", "-nodefaults", "-display", "none",
            "-no-reboot", "-serial", "stdio", "-kernel", str(kernel.image()),
            "-initrd", str(write_initramfs(kernel, folder)),
            # Without no_timer_check, x86 panics if the host is too busy to deliver ticks on time.
            "-append", f"console={machine.console} loglevel=5 panic=-1 no_timer_check "
                       "cryptomgr.notests",
            "-device", machine.serial_device, "-device", "virtserialport,chardev=agent,nr=1"]
        self.log = folder / "console.log"
        ours, theirs = socket.socketpair()
        with ours, theirs, self.log.open("wb") as log:
            ours.settimeout(TIMEOUT)
            self.port = ours.makefile("rwb")
            self.process = subprocess.Popen(
                [*command, "-chardev", f"socket,id=agent,fd={theirs.fileno()}"],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=[theirs.fileno()])
        self.exchange(b"")

    def exchange(self, request: bytes) -> list[bytes]:
        """Sends the request, and gives the words of the reply's line."""
        try:
            self.port.write(request)
            self.port.flush()
            if line := self.port.readline():
                return line.split()
            raise EOFError("it hung up")
        except (OSError, EOFError) as error:
            self.stop()
            raise RuntimeError(f"the guest does not answer: {error}\n{self.console()}") from None

    def start(self, script: bytes, data: bytes) -> tuple[int, int]:
        """Gives the new job's number and process ID."""
        job, pid = self.exchange(b"start %d %d\n" % (len(script), len(data)) + script + data)
        return int(job), int(pid)

    def poll(self, job: int, seconds: float) -> tuple[int | None, bytes, bytes]:
        """Gives the job's exit status, if it ends in time, and its output and errors so far."""
        status, output, errors = map(int, self.exchange(b"poll %d %d\n" % (job, seconds * 1000)))
        return status if status >= 0 else None, self.port.read(output), self.port.read(errors)

    def console(self) -> str:
        return self.log.read_text(errors="replace")

    def is_running(self) -> bool:
        return self.process.poll() is None

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
