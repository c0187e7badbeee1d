"""A stripped Go program, through each architecture's registers and the oldest verifier."""
import pytest

from support.go_programs import GO_CHAIN, assert_reaches_callers, build_go, frames_of, go_version

GO_ARCHITECTURES = {"x86_64": "amd64", "arm64": "arm64", "s390x": "s390x"}


@pytest.fixture
def program(guest, tmp_path):
    guest.put("/tmp/go_stacks", build_go(tmp_path / "go_stacks", "-ldflags=-s -w", CGO_ENABLED="0",
                                         GOARCH=GO_ARCHITECTURES[guest.name.split("-")[0]]))
    guest.run("chmod +x /tmp/go_stacks")
    yield "/tmp/go_stacks"
    guest.run("rm /tmp/go_stacks")


@pytest.mark.guests("x86_64-6.1", "arm64-6.12")
@pytest.mark.parametrize("unwinder", ["fp", "dwarf"])
def test_stacks_reach_their_callers(guest, program, unwinder):
    # Under emulation, each round of the last two takes long.
    runs = ("spin 400", "morestack 600", "systemstack 50", "vdso 50")
    result = guest.profile("-U", "-F", 499, "--user-unwinder", unwinder, "--", "sh", "-c",
                           "; ".join(f"{program} {each}" for each in runs))
    assert_reaches_callers(result, "main.spin", "main.leaf")
    assert_reaches_callers(result, "main.walk", "runtime.systemstack", "runtime.callers.func1")
    assert_reaches_callers(result, "main.readClock", "time.now")
    if guest.name.startswith("arm64") and go_version() < (1, 21):
        # The stack may end early, but what a freed one holds must not pass for the callers.
        chain = ["runtime.goexit", "main.main.func1", *GO_CHAIN, "main.grow"]
        found = [[frame for frame in frames_of(stack[1:stack.index("main.descend")])
                  if frame != "[truncated]"] for stack in result.stacks if "main.descend" in stack]
        # A sample in a prologue can skip a caller.
        invented = [each for each in found if each != [frame for frame in chain if frame in each]]
        assert found and not invented, invented
    else:
        assert_reaches_callers(result, "main.grow", "runtime.morestack", "runtime.copystack",
                               among="main.descend")


@pytest.mark.guests("s390x-6.1")
def test_dwarf_needs_no_frame_pointers(guest, program):
    result = guest.profile("-U", "-F", 199, "--user-unwinder", "dwarf", "--", program, "spin", 400)
    assert_reaches_callers(result, "main.spin", "main.leaf")
