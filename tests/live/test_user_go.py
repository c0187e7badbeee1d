"""Go programs: names without symbols, and stacks through the runtime's changes of stack."""
import pytest

from support.go_programs import (GO_CHAIN, assert_names_agree, assert_reaches_callers, build_go,
                                 frames_of)
from support.program import profile
from support.user_programs import call

UNWINDERS = pytest.mark.parametrize("unwinder", ["fp", "dwarf"])


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    return {"plain": build_go(folder / "plain", "-ldflags=-s -w", CGO_ENABLED="0"),
            "cgo": build_go(folder / "cgo")}


def profile_go(program, mode, unwinder):
    return profile("-U", "-F", 999, "--user-unwinder", unwinder, "--", program, mode, 120)


@pytest.mark.parametrize("flags, cgo", [
    ((), "0"), ((), "1"), (("-buildmode=pie",), "0"), (("-buildmode=pie",), "1"),
    (("-buildmode=pie", "-ldflags=-extldflags=-fuse-ld=lld"), "1")],
    ids=["plain", "cgo", "pie", "cgo-pie", "cgo-pie-lld"])
def test_a_stripped_program_agrees_with_its_twin(tmp_path, flags, cgo):
    twin = build_go(tmp_path / "twin", *flags, CGO_ENABLED=cgo)
    call("strip", "-o", tmp_path / "stripped", twin)
    assert_names_agree(tmp_path / "stripped", twin, "systemstack", 150)


@UNWINDERS
@pytest.mark.parametrize("mode, through", [
    ("spin", ("main.spin", "main.leaf")),
    ("deep", ("main.deep", "main.descend", "main.spin", "main.leaf")),
    ("systemstack", ("main.walk", "runtime.callers", "runtime.systemstack")),
    ("morestack", ("main.grow", "main.descend", "runtime.morestack", "runtime.newstack")),
    ("vdso", ("main.readClock", "time.now")),
    ("signal", ("main.raise", "runtime.sigtramp", "runtime.sigtrampgo"))])
def test_stacks_reach_their_callers(programs, unwinder, mode, through):
    milliseconds = 400 if mode == "signal" else 120
    result = profile("-U", "-F", 1999, "--user-unwinder", unwinder, "--",
                     programs["plain"], mode, milliseconds)
    assert_reaches_callers(result, *through)


@UNWINDERS
def test_from_c_code_without_frame_pointers(programs, unwinder):
    in_c = ("c_outer", "c_inner") if unwinder == "dwarf" else ("c_inner",)
    assert_reaches_callers(profile_go(programs["cgo"], "cgo", unwinder),
                           "main.callC", "runtime.cgocall", *in_c)


def test_with_the_thread_local_variables_of_a_static_c_library(tmp_path):
    program = build_go(tmp_path / "static", "-ldflags=-extldflags=-static")
    assert_reaches_callers(profile_go(program, "spin", "fp"), "main.spin", "main.leaf")
    for unwinder in ("fp", "dwarf"):
        assert_reaches_callers(profile_go(program, "cgo", unwinder),
                               "main.callC", "runtime.cgocall", "c_inner")


@UNWINDERS
def test_through_a_callback_from_c(programs, unwinder):
    result = profile_go(programs["cgo"], "callback", unwinder)
    for leaf in ("main.leaf", "runtime.systemstack"):
        assert_reaches_callers(result, "main.callBack", "runtime.cgocall", "main.calledBack", leaf,
                               among="main.calledBack")


@UNWINDERS
def test_the_scheduler_has_no_goroutines_callers(programs, unwinder):
    result = profile_go(programs["plain"], "mcall", unwinder)
    in_scheduler = [frames_of(stack) for stack in result.stacks if "runtime.schedule" in stack]
    assert result.under("runtime.mcall", "runtime.schedule") > 20
    assert not any(set(GO_CHAIN) & set(stack) for stack in in_scheduler), in_scheduler
