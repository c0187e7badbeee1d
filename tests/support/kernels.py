"""The kernels that the guests run, and the machines that QEMU emulates for them."""
import lzma
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from support import debian

# In /modules of every guest, not loaded. Guest.put_module() brings any other.
MODULES = ("brd", "dummy", "loop", "veth")


@dataclass(frozen=True)
class Machine:
    cpu: str  # as in the compiler's target
    debian_architecture: str
    console: str
    serial_device: str
    qemu_options: str
    uname: str = ""  # if it is not `cpu`; and the same for the name of QEMU
    emulator: str = ""


X86_64 = Machine("x86_64", "amd64", "ttyS0", "virtio-serial-pci", "-M pc -cpu max")
ARM64 = Machine("aarch64", "arm64", "ttyAMA0", "virtio-serial-pci", "-M virt -cpu cortex-a72")
ARM64_PAUTH = replace(ARM64, qemu_options="-M virt -cpu max,pauth-impdef=on")
S390X = Machine("s390x", "s390x", "ttysclp0", "virtio-serial-ccw", "-M s390-ccw-virtio -cpu max")
PPC64LE = Machine("powerpc64le", "ppc64el", "hvc0", "virtio-serial-pci",
                  "-M pseries,x-vof=on -cpu power9 -vga none", "ppc64le", "ppc64")


@dataclass(frozen=True)
class Kernel:
    name: str
    machine: Machine
    meta_package: str
    properties: tuple[str, ...] = ()  # that a test's `guests` mark can ask for
    is_extra: bool = False  # run by `make test-kernels`, not by `make test`
    suites: tuple[str, ...] = debian.DEBIAN_12

    def root(self) -> Path:
        """The unpacked packages, with boot/ and lib/modules/ as in Debian 12."""
        def fill(apt: debian.Apt, root: Path) -> None:
            apt.switch_to(*self.suites)
            apt.unpack(root, *apt.kernel_behind(self.meta_package))
            if not (root / "lib").exists():
                (root / "lib").symlink_to("usr/lib")
            (root / "boot").mkdir(exist_ok=True)
            for image in root.glob("lib/modules/*/vmlinuz"):
                image.rename(root / f"boot/vmlinuz-{image.parent.name}")

        return debian.cached(f"kernel-{self.name}", self.machine.debian_architecture, fill)

    def image(self) -> Path:
        return next(self.root().glob("boot/vmlinu[xz]-*"))

    def release(self) -> str:
        return self.image().name.partition("-")[2]

    def module(self, name: str) -> bytes | None:
        """The module's file, uncompressed; None if it is built in or left out."""
        for path in self.root().glob(f"lib/modules/*/kernel/**/{name}.ko*"):
            return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        return None

    def debug_root(self) -> Path:
        """A root whose usr/lib/debug has vmlinux and MODULES, with DWARF. A large download."""
        release = self.release()

        def fill(apt: debian.Apt, root: Path) -> None:
            apt.switch_to(*self.suites)
            (archive,) = apt.download(f"linux-image-{release}-dbg")
            wanted = [f"*/vmlinux-{release}", *(f"*/{name}.ko" for name in MODULES)]
            with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", archive],
                                  stdout=subprocess.PIPE) as files:
                subprocess.run(["tar", "-xC", root, "--wildcards", *wanted], stdin=files.stdout,
                               check=True)

        return debian.cached(f"debug-{release}", self.machine.debian_architecture, fill)

    def vmlinux(self) -> Path:
        return self.debug_root() / f"usr/lib/debug/boot/vmlinux-{self.release()}"


KERNELS = {kernel.name: kernel for kernel in (
    Kernel("x86_64-6.1", X86_64, "linux-image-cloud-amd64"),
    Kernel("x86_64-6.12", X86_64, "linux-image-6.12-cloud-amd64"),
    Kernel("arm64-6.12", ARM64, "linux-image-6.12-cloud-arm64"),
    Kernel("s390x-6.1", S390X, "linux-image-s390x"),
    Kernel("x86_64-newest", X86_64, "linux-image-cloud-amd64", ("preempts",), is_extra=True,
           suites=("unstable",)),
    Kernel("x86_64-6.12-rt", X86_64, "linux-image-6.12-rt-amd64", ("preempts", "real-time"),
           is_extra=True),
    Kernel("arm64-6.12-pauth", ARM64_PAUTH, "linux-image-6.12-cloud-arm64", ("pauth",),
           is_extra=True),
    Kernel("ppc64le-6.12", PPC64LE, "linux-image-6.12-powerpc64le", is_extra=True),
)}


def kernels_for(*wanted: str, exactly: bool = False) -> list[Kernel]:
    """The kernels with any of these names, architectures or properties.

    Unless `exactly` is set, a name also brings the extra kernels of its architecture.
    """
    def matches(kernel: Kernel, word: str) -> bool:
        if word in (kernel.name, kernel.machine.cpu, *kernel.properties):
            return True
        named = KERNELS.get(word)
        return bool(named and not named.is_extra and kernel.is_extra and not exactly
                    and named.machine.cpu == kernel.machine.cpu)

    for word in wanted:
        assert any(matches(kernel, word) for kernel in KERNELS.values()), f"no guest is '{word}'"
    return [kernel for kernel in KERNELS.values() if any(matches(kernel, word) for word in wanted)]
