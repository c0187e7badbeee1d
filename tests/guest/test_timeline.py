"""--timeline, on each verifier and byte order."""
import pytest

from support.timelines import CELL_NS, Timeline, parse_phases

pytestmark = pytest.mark.timed


def recorded(guest, tmp_path, options, phases):
    done = guest.run(f"kprobe-prof --timeline {options} -o t.pb.gz -- phases {phases}")
    assert "refused" not in done.stderr and "roughly" not in done.stderr
    (tmp_path / "t.pb.gz").write_bytes(guest.get("t.pb.gz"))
    return Timeline(tmp_path / "t.pb.gz"), parse_phases(done.stdout)


@pytest.mark.guests("x86_64-6.1", "s390x")
def test_each_call_is_in_its_phase(guest, tmp_path):
    timeline, phases = recorded(guest, tmp_path, "-K -e cpu -e syscalls:sys_enter_getppid",
                                "calling:100 sleeping:100 calling:50")
    for phase in phases[::2]:
        assert timeline.between(*phase.widened(), "sys_enter_getppid;", "hits") == phase.rounds


@pytest.mark.guests("x86_64", "aarch64")
def test_a_sleep_fills_its_cells(guest, tmp_path):
    """With the options that take the most of the verifier's stack and steps."""
    timeline, (_, sleep, _) = recorded(
        guest, tmp_path, "-e off-cpu -e lock-wait --wakers --user-unwinder dwarf",
        "first:100 sleeping:400 second:100")
    full = [cell for cell, weight in timeline.by_cell("nanosleep").items()
            if abs(weight - CELL_NS // 1000) <= 2]
    assert len(full) >= 17 and max(full) - min(full) + 1 == len(full)
    assert timeline.between(*sleep.widened(), "nanosleep") == timeline.by_cell("nanosleep").total()


@pytest.mark.guests("x86_64")
def test_held_waits_and_allocations_have_times(guest, tmp_path):
    timeline, (_, sleep) = recorded(
        guest, tmp_path, "-K -e off-cpu --during syscall:clock_nanosleep --where 'ret == 0'",
        "first:100 sleeping:200")
    assert timeline.between(*sleep.widened()) == timeline.by_cell().total() > 150_000
    assert max(timeline.by_cell().values()) <= CELL_NS // 1000 + 2
    recorded(guest, tmp_path, "-K -e kmem-live", "first:10")
