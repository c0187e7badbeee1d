"""Which name an address gets: the five faults, and the kernel's other habits."""
from pathlib import Path

import pytest

from support.kernel_files import (CONSTANT, DATA, FUNCTION, LABEL, LAYOUTS, UNKNOWN, Layout, check,
                                  lay_out, resolve, segments)
from support.program import run

CASES = sorted(Path(__file__).with_name("sysroots").glob("*.case"))
CORE = "9a000000 T _stext\n9a000100 T alpha\n9a001000 T _etext\n"


@pytest.fixture(name="kernel")
def kernel_from_files(tmp_path):
    """Gives the options that choose a sysroot with these files."""
    def make(kallsyms, **files):
        others = files.pop("others", {})
        lay_out(tmp_path, {"proc/kallsyms": kallsyms, **others,
                           **{f"proc/{name}": content for name, content in files.items()}})
        return "--sysroot", tmp_path
    return make


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_known_answers(case, tmp_path):
    sections = (section.partition("\n") for section in case.read_text().split("\n--- ")[1:])
    files = {name: body + "\n" for name, _, body in sections}
    lay_out(tmp_path, files)
    rows = [line.split() for line in files["expect"].splitlines() if line]
    assert rows
    for kind, address, names, owner in rows:
        flags = ["--return"] if kind == "ret" else []
        assert resolve([int(address, 16)], "--sysroot", tmp_path, *flags) == [f"{names} {owner}"]


@pytest.mark.parametrize("ranges", [
    [(0x9a000000, 0x40000000), (0x9a000000, 0x8000)],
    [(0x9a000000, 0x8000), (0x80000000, 0x70000000)],
], ids=["same start", "smallest first"])
def test_fault_1_of_nested_kcore_segments_the_smallest_is_the_kernel(kernel, ranges):
    options = kernel(CORE, kcore=Layout().kcore(*ranges))
    check({0x9a000110: "alpha+0x10 kernel", 0x9a002000: UNKNOWN}, *options)
    assert [row[:3] for row in segments(*options)] == [(0x9a000000, 0x9a001000, "kernel"),
                                                       (0x9a001000, 0x9a008000, "kernel")]


def test_a_kcore_without_a_text_segment_hides_nothing(kernel):
    check({0x9a000110: "alpha+0x10 kernel"}, *kernel(CORE, kcore=Layout().kcore((0x1000, 0x1000))))


@pytest.mark.parametrize("running, linked", [
    (CORE, [("_stext", 0x10000, 0, LABEL), ("_text", 0, 0, LABEL)]),
    ("12340000 A _text\n" + CORE, [("_stext", 0x10000, 0, LABEL), ("_text", 5, 0, CONSTANT)]),
    (CORE.replace("_stext", "_text"), [("_text", 0x10000, 0, LABEL)]),
], ids=["no _text", "absolute _text", "no _stext"])
def test_fault_2_the_relocation_anchor_slides_a_vmlinux(kernel, running, linked):
    vmlinux = Layout().vmlinux([*linked, ("alpha", 0x10100, 0x20, FUNCTION),
                                ("_etext", 0x11000, 0, LABEL)])
    check({0x9a000110: "alpha+0x10 kernel", 0x9a000120: UNKNOWN, 0x10110: UNKNOWN},
          *kernel(running, others={"vmlinux": vmlinux}))


def test_fault_3_the_end_of_text_is_etext_and_not_the_first_module(kernel):
    options = kernel(CORE.replace("T _etext", "D _etext") + "9a001000 T __indirect_thunk_end\n"
                     "c0400000 t wren_open\t[wren]\nc0100040 t bpf_prog_1_count\t[bpf]\n",
                     others={"bpf-functions": "c0100040 16 bpf_prog_1_count\n"})
    check({0x9a000fff: "alpha+0xeff kernel", 0x9a001000: UNKNOWN, 0xc0100000: UNKNOWN,
           0xc0100044: "bpf_prog_1_count+0x4 bpf", 0xc0100050: UNKNOWN}, *options)


def test_fault_4_labels_in_vmlinux_are_code_and_constants_are_not(tmp_path):
    (tmp_path / "vmlinux").write_bytes(Layout().vmlinux([
        ("_stext", 0x1000, 0, LABEL), ("asm_exc_nmi", 0x1000, 0x100, FUNCTION),
        ("text_size", 0x1040, 0, CONSTANT), ("nmi_restore", 0x1080, 0, LABEL),
        ("lone_label", 0x1200, 0, LABEL), ("outer", 0x1300, 0x80, FUNCTION),
        ("inner", 0x1310, 0x10, FUNCTION), ("_etext", 0x2000, 0, LABEL),
        ("table", 0x2000, 0x40, DATA)]))
    check({0x1040: "asm_exc_nmi+0x40 kernel", 0x10ff: "nmi_restore+0x7f kernel", 0x1100: UNKNOWN,
           0x12ff: "lone_label+0xff kernel", 0x1314: "inner+0x4 kernel", 0x1380: UNKNOWN,
           0x2008: UNKNOWN}, "--vmlinux", tmp_path / "vmlinux")


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_fault_5_no_address_says_kernel_in_any_word_size_or_byte_order(kernel, layout):
    vmlinux = layout.vmlinux([("_stext", 0, 0, LABEL), ("startup", 0, 0x40, FUNCTION),
                              ("_etext", 0x1000, 0, LABEL)], "c0" * 20)
    options = kernel("00000000 T _stext\n00000000 T startup\n00001000 T _etext\n",
                     kcore=layout.kcore((0, 0x4000)),
                     others={"vmlinux": vmlinux, "sys/kernel/notes": layout.notes("c0" * 20)})
    check({0: "startup+0x0 kernel", 0x40: UNKNOWN, 0xffffffff00000000: UNKNOWN}, *options)
    check({0: UNKNOWN, 0x40: "startup+0x40 kernel"}, *options, "--return")
    assert segments(*options) == [
        (0, 0x1000, "kernel", "vmlinux:_stext", "vmlinux:_etext", "c0" * 20),
        (0x1000, 0x4000, "kernel", "kcore:overlap", "kcore", "-")]


def test_init_text_is_a_segment_of_its_own(kernel):
    check({0x9a100014: "start_kernel+0x4 kernel", 0x9a0fffff: UNKNOWN, 0x9a100800: UNKNOWN},
          *kernel(CORE + "9a100000 T _sinittext\n9a100010 T start_kernel\n9a100800 T _einittext\n"
                  "9a100800 t exit_text\n"))


def test_lines_in_any_order_give_the_same_names(kernel):
    check({0x9a000110: "alpha+0x10 kernel"}, *kernel("".join(reversed(CORE.splitlines(True)))))


def test_a_name_of_511_bytes_is_kept_whole(kernel):
    check({0x9a000110: "a" * 511 + "+0x10 kernel"}, *kernel(CORE.replace("alpha", "a" * 511)))


@pytest.mark.parametrize("letter", "Nul1W")
def test_code_with_an_odd_type_letter_is_named(kernel, letter):
    check({0x9a000204: "_RNvCs_rust+0x4 kernel"},
          *kernel(CORE + f"9a000200 {letter} _RNvCs_rust\n"))


@pytest.mark.parametrize("line, answer", [
    ("t __pfx_beta", UNKNOWN), ("t __cfi_beta", UNKNOWN), ("T __sched_text_end", UNKNOWN),
    ("r table_in_text", UNKNOWN),
    ("t $x", "alpha+0x104 kernel"), ("t $d", "alpha+0x104 kernel"),
    ("t .Ltmp7", "alpha+0x104 kernel"), ("t __kvm_nvhe_$x", "alpha+0x104 kernel"),
    ("a per_cpu", "alpha+0x104 kernel"),
    ("T __uart_start", "__uart_start+0x4 kernel"), ("T __stop_tty", "__stop_tty+0x4 kernel"),
    ("t beta.isra.0.cold", "beta.isra.0.cold+0x4 kernel"),
    ("t beta.llvm.123", "beta.llvm.123+0x4 kernel"),
    ("T bpf_prog_free", "bpf_prog_free+0x4 kernel"),
])
def test_what_is_and_is_not_a_function(kernel, line, answer):
    check({0x9a000204: answer}, *kernel(CORE + f"9a000200 {line}\n"))


@pytest.mark.parametrize("worse, better", [
    ("W beta", "T gamma"), ("T __beta", "T gamma"), ("t cleanup_module", "t wren_exit"),
    ("T __indirect_thunk_start", "T __x86_thunk"), ("T gamma", "T beta"),
    ("t end_real_vectors", "T system_reset"), ("T kvm_template_end", "T ucall_norets"),
    ("T __pi___x86_return_thunk", "T __x86_return_thunk"),
])
def test_the_choice_among_aliases_does_not_depend_on_their_order(kernel, worse, better):
    for first, second in ((worse, better), (better, worse)):
        check({0x9a000200: f"{better[2:]}+0x0 kernel"},
              *kernel(CORE + f"9a000200 {first}\n9a000200 {second}\n"))


def test_module_lines_with_taints_no_count_or_no_text(kernel):
    options = kernel(CORE + "c0400010 t wren_open\t[wren]\nc0500000 t finch_rx\t[finch]\n"
                     "00000000 t lark_nowhere\t[lark]\n",
                     modules="wren 4096 - - Live 0xc0400000 (POE)\n"
                     "finch 4096 1 wren,lark, Unloading 0xc0500000\nlark 4096 0 - Live 0x0\n")
    assert not run("segments", *options).stderr
    assert [row[:4] for row in segments(*options)][1:] == [
        (0xc0400000, 0xc0401000, "wren", "modules"), (0xc0500000, 0xc0501000, "finch", "modules")]


def test_a_module_resumes_after_another_inside_it(kernel):
    check({0xc0404010: "finch_rx+0x10 finch", 0xc0408010: "wren_close+0x10 wren"},
          *kernel(CORE + "c0400000 t wren_open\t[wren]\nc0408000 t wren_close\t[wren]\n"
                  "c0404000 t finch_rx\t[finch]\n"))


def test_core_functions_do_not_name_the_data_of_a_module_among_them(kernel):
    check({0x9a009010: UNKNOWN, 0x9a00a010: "alpha+0x9f10 kernel"},
          *kernel(CORE.replace("9a001000", "9a020000") + "9a008000 t wren_open\t[wren]\n",
                  modules="wren 8192 0 - Live 0x9a008000\n"))


def test_a_loading_module_has_init_text_apart_and_its_imports_name_nothing(kernel):
    check({0xc0404010: "wren_init+0x10 wren", 0xc0402000: UNKNOWN, 0x9a000104: "alpha+0x4 kernel",
           0x9a000108: "alpha+0x8 kernel", 0x9b000000: UNKNOWN},
          *kernel(CORE + "c0400000 t wren_open\t[wren]\nc0404000 t wren_init\t[wren]\n"
                  "9a000100 w weak_import\t[wren]\n9a000100 U alpha\t[wren]\n"
                  "9a000108 u function_import\t[wren]\n9b000000 u data_import\t[wren]\n",
                  modules="wren 32768 1 - Loading 0xc0400000\n",
                  others={"sys/module/wren/sections/.init.text": "0xc0404000\n"}))


def test_the_stale_init_text_of_a_live_module_is_ignored(kernel):
    check({0xc0404010: "finch_rx+0x10 finch"},
          *kernel(CORE + "c0400000 t wren_open\t[wren]\nc0404000 t finch_rx\t[finch]\n",
                  modules="wren 4096 0 - Live 0xc0400000\nfinch 4096 0 - Live 0xc0404000\n",
                  others={"sys/module/wren/sections/.init.text": "0xc0404000\n"}))


@pytest.mark.parametrize("release, answer", [("6.1.0", "wren_last+0x210 wren"), ("6.4.0", UNKNOWN)])
def test_data_ends_a_modules_text_only_while_its_parts_adjoin(kernel, release, answer):
    check({0xc0401110: answer, 0xc0402000: UNKNOWN},
          *kernel(CORE + "c0400f00 t wren_last\t[wren]\n", version=f"Linux version {release} (x)\n",
                  modules="wren 16384 0 - Live 0xc0400000\n",
                  others={"sys/module/wren/sections/.stubs": "0xc0401800\n",
                          "sys/module/wren/sections/.rodata": "0xc0402000\n"}))


def test_a_probe_page_inside_core_text_ends_at_the_next_function(kernel):
    options = kernel("9a000000 T _stext\n9a000104 T optinsn_slot\n9a010104 T omega\n"
                     "9a020000 T _etext\n9a000104 t kprobe_optinsn_page\t[__builtin__kprobes]\n",
                     kcore=Layout().kcore((0x9a000000, 0x100000), page=0x10000))
    check({0x9a010103: "kprobe_optinsn_page+0xffff __builtin__kprobes",
           0x9a010104: "omega+0x0 kernel"}, *options)


def test_bpf_functions_that_kallsyms_hides_are_named_and_the_filter_between_is_not(kernel):
    functions = "10040 24 bpf_prog_00112233445566aa_one\n10090 24 bpf_prog_00112233445566bb\n"
    options = kernel(CORE, others={"bpf-functions": functions})
    check({0x10057: "bpf_prog_00112233445566aa_one+0x17 bpf", 0x10060: UNKNOWN,
           0x10090: "bpf_prog_00112233445566bb+0x0 bpf"}, *options)
    assert segments(*options)[0][5] == "00112233445566aa"


def test_code_at_the_top_of_the_address_space(kernel):
    check({2**64 - 2: "last+0xe wren", 0: UNKNOWN},
          *kernel(CORE + "fffffffffffffff0 t last\t[wren]\n"))
