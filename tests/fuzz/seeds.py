"""Writes each fuzz target's first inputs into FOLDER/TARGET: python3 -m fuzz.seeds FOLDER."""
import gzip
import lzma
import sys
import tempfile
from pathlib import Path
from typing import Sequence

from support.kernel_files import CONSTANT, DATA, FUNCTION, LABEL, LAYOUTS
from support.profiles import VERSION_1, pprof_location, pprof_of_waits, pprof_sample, pprof_tables
from support.runtime_files import GO_FORMATS, go_program, jitdump
from support.timelines import SECOND, START_NS, Run, Stack, Window, Writer
from support.user_programs import call

KALLSYMS = """\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _stext
ffffffff81000000 T _text
ffffffff81000010 T __pfx_vfs_read
ffffffff81000020 T vfs_read
ffffffff81000080 W arch_hook
ffffffff81000200 D _etext
ffffffff82000000 T _sinittext
ffffffff82000010 T start_kernel
ffffffff82000100 T _einittext
ffffffffc0001000 t brd_submit_bio\t[brd]
ffffffffc0003000 d brd_devices\t[brd]
ffffffffc0002000 t bpf_prog_0123456789abcdef_spin\t[bpf]
ffffffffc0005000 t ftrace_trampoline\t[__builtin__ftrace]
"""
MODULES = """\
brd 16384 0 - Live 0xffffffffc0001000
dummy 12288 - brd,[permanent], Loading 0xffffffffc0004000 (OE+)
loop 4096 1 - Unloading 0x0000000000000000
"""
FOLDED = "make;main;vfs_read_[k] 12\nmake;main;inner_[i];jit_[j] 3\na b;[lost: maps full] 1\n"
PROGRAM = """\
#include <sys/sdt.h>
static inline __attribute__((always_inline)) int inner(volatile int *x) { return *x * 3 + *x; }
static inline __attribute__((always_inline)) int middle(volatile int *x) { return inner(x) ^ *x; }
int elsewhere(int);
__attribute__((noinline)) int outer(volatile int *x) { return elsewhere(middle(x)) + inner(x); }
int probed(long n) { STAP_PROBE2(shop, opened, n, -1); return 0; }
int framed(int n) { volatile int many[n]; many[0] = n; return outer(many); }
"""


def as_saved(text: str) -> list[str]:
    return [text, "\ufeff$ cat file\r\n" + text.replace("\t", " ").replace("\n", "\r\n\r\n")]


def programs() -> list[bytes]:
    """Small libraries: with each form of DWARF, and stripped down to MiniDebugInfo."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        made = []
        for flags in ("-gdwarf-5", "-gdwarf-4", "-g -gz", "-g -gz=zlib-gnu",
                      "-g1 -fno-asynchronous-unwind-tables", "-g0"):
            call("gcc", "-O2", "-shared", "-fPIC", "-nostdlib", *flags.split(), "-o", "full",
                 "-Wl,--build-id,-z,noseparate-code,-z,norelro", "-xc", "-", input=PROGRAM,
                 cwd=folder)
            made.append((folder / "full").read_bytes())
        (folder / "mini").write_bytes(lzma.compress(made[-1], preset=0, check=lzma.CHECK_NONE))
        call("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini",
             "--add-gnu-debuglink=full", "full", "stripped", cwd=folder)
        return [*made, (folder / "stripped").read_bytes()]


def kernels() -> list[bytes]:
    symbols = [("_stext", 0x1000, 0, LABEL), ("vfs_read", 0x1010, 0x70, FUNCTION),
               ("nmi_restore", 0x1090, 0, LABEL), ("_etext", 0x1200, 0, LABEL),
               ("jiffies", 0x2000, 8, DATA), ("text_size", 0x200, 0, CONSTANT)]
    return [seed for layout in LAYOUTS
            for seed in (layout.vmlinux(symbols), layout.notes("ab" * 20))]


def with_timeline() -> bytes:
    writer = Writer([Window(SECOND, lead_ns=5), Window(SECOND, START_NS + SECOND, 0)])
    writer.add(Stack("app;main;vfs_read_[k]", [Run(3), Run(40, 20000, 0, 12), Run(7, 5, 5)]))
    writer.add(Stack("app;[lost: maps full]", [Run(9, 300, 2)]))
    writer.losses = {"maps full": 3}
    with tempfile.TemporaryDirectory() as folder:
        return gzip.decompress(writer.save(Path(folder) / "seed").read_bytes())


def seeds() -> dict[str, Sequence[str | bytes]]:
    ours = VERSION_1.read_bytes()
    foreign = (pprof_tables("main", "work") + pprof_location(1, [1]) + pprof_location(2, [2, 1])
               + pprof_sample([2, 1], 5))
    libraries = programs()
    return {
        "bpf_functions": as_saved("ffffffffc0002000 96 bpf_prog_0123456789abcdef_spin\n"
                                  "0xc0002080 7 bpf_trampoline_1\n"),
        "dwarf": libraries[:4],
        # One DWARF 4 unit, whose only sequence starts at address 0.
        "line_programs": [bytes.fromhex("28000000 0400 12000000 010101fb0e0d"
                                        "000101010100000001000001 000902 0000000000000000"
                                        "0204 000101")],
        "events": ["cpu,off-cpu,page-faults", "sched:*\nfd == 9", "tracepoint:sched:sched_swich",
                   "kprobe:vfs_*", "kprobe:brd:brd_submit_bio", "kprobe:do_write", "cycle"],
        "folded": [*as_saved(FOLDED), gzip.compress(FOLDED.encode(), mtime=0), "a;b 1.5\nc 2 3\n"],
        "go_table": [go_program(magic) for magic in GO_FORMATS],
        "jitdump": [jitdump()],
        "kallsyms": as_saved(KALLSYMS),
        "kcore": [layout.kcore((0x1000, 0x8000), (0x2000, 0x1000)) for layout in LAYOUTS]
        + [LAYOUTS[2].kcore((0xffffffff81000000, 0x1000000))],
        "containers": [f"web-1_shop_nginx-{'ab' * 32}.log\n/kubepods/{runtime}{'ab' * 32}.scope/x"
                       for runtime in ("", "crio-", "a.slice:cri-containerd:")],
        "log": as_saved("WARNING: CPU: 0 PID: 1 at a.c:5 work+0x5/0x10 [brd 12ab]\nCall Trace:\n"
                        "RIP: 0010:[<ffffffff81000110>] [<ffffffff81000110>] ? work+0x1/0x20\n"
                        "lr : 0xffffffff81000010\n\n [<ffffffff81000020>]\nLinux version 6\n"
                        "Kernel Offset: 0x200000 from 0xffffffff81000000\n"),
        "modules": as_saved(MODULES),
        "names": ["_ZN5space3BoxIiE4workERKNS_4PairIcEE.cold", "_RNvCs1234_5crate4work",
                  "_RNvC3CFG7push_it.cold@plt", "_ZN1a11$uf6$..$LT$17h0123456789abcdefE",
                  "_ZN5crate4work17h0123456789abcdefE", "caf\u00e9\u202e\x1b[0m"],
        "perf_map": as_saved("1000 40 JS:*work a.js:1\n0x1020 0x80 newer\n2000 0 empty\n"),
        "pprof": [ours, gzip.decompress(ours), foreign, with_timeline(),
                  pprof_of_waits({"read": [300, 5000, 10**9], "[run queue]": [70]})],
        "proc_maps": ["55d0c0a00000-55d0c0a21000 r-xp 00002000 fe:01 1234   /bin/a b (deleted)",
                      "7ffd0000-7ffd2000 r-xp 00000000 00:00 0    [vdso]", "1-2 rwxp 0 0:0 0"],
        "user_elf": libraries[-3:],
        "values": ["2.5", "500ms", "64k", "0-3,8", "region=west", "user:secret", "Bearer token",
                   "2026-01-01 00:05:30.5 UTC", "01:30+01:00", "@1767225601.25"],
        "vmlinux": kernels(),
        "where": ["fd == 9\ncount", "!(small < -3 || count >= 0x10) && flags & SYNC",
                  'comm == "a\\"b" || path ~ "/usr/*" && name != x', "common_pid > 1",
                  "fd == -ENOENT || count:syscall == read\nsmall:u8\nflags,count:string,fd:errno"],
    }


def main() -> None:
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(inputs):
            (folder / str(number)).write_bytes(seed.encode() if isinstance(seed, str) else seed)


if __name__ == "__main__":
    main()
