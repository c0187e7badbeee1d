"""Checks of syscall: and call: that the host and the guests share."""
from typing import Callable

from support.program import Profile, Stacks

# Takes the profiler's arguments, and gives the profile and what the command printed.
Profiler = Callable[..., tuple[Profile, str]]


def measured(output: str) -> list[tuple[str, int]]:
    """What timed_calls says of its own calls, in microseconds."""
    return [(name, int(time)) for name, time in map(str.split, output.splitlines())]


def endings(stacks: Stacks, start: str) -> Stacks:
    """Each stack from its first frame of that name on."""
    cut: Stacks = {}
    for stack, count in stacks.items():
        ending = stack[stack.index(start):] if start in stack else stack
        cut[ending] = cut.get(ending, 0) + count
    return cut


def check_recursion(profiler: Profiler, program: str, *options: str) -> None:
    """Each level is a hit under all its real callers, and lasts as long as it says itself."""
    result, output = profiler("-U", *options, "-e", f"call:{program}:descend", "--split", "ret",
                              "--", program, "recurse", 5)
    own = dict(measured(output))
    times = endings(result.stacks, "main")
    assert (result.stats["recorded"], result.lost) == (5, 0)
    for level in range(1, 6):
        time = times.pop(("main", *["descend"] * (6 - level), f"[ret={level}]"))
        assert own[f"level{level}"] - 1 <= time, (level, own)
        # The level above has slept for 20 ms besides.
        assert level == 5 or time <= own[f"level{level + 1}"] - 20_000 + 1, (level, own)
    assert not times


def check_killed_function(profile: Callable[..., Profile], program: str, signal: str) -> None:
    """The function hangs for 0.2 s after it has printed, until the signal ends its process."""
    script = (f"ulimit -c 0; sh -c 'echo $$; exec {program} hang' | "
              f"(read -r pid; read -r _; sleep 0.2; kill -{signal} $pid)")
    result = profile("-U", "-e", f"call:{program}:hang", "--", "sh", "-c", script)
    ((stack, weight),) = endings(result.stacks, "main").items()
    assert stack == ("main", "hang", "[never returned]") and weight >= 200_000
    assert (result.stats["calls"], result.lost) == ({"never_returned": 1}, 0)


def check_callers_inside_timed_calls(profiler: Profiler, program: str, *options: str) -> None:
    """Another event's stacks pass through replaced return addresses."""
    result, _ = profiler("-U", *options, "--value", "hits", "-e", f"call:{program}:descend", "-e",
                         f"call:{program}:nap", "--", program, "recurse", 3)
    assert endings(result.stacks, "main") == {
        ("main", *["descend"] * depth, *rest): 1 for depth in (1, 2, 3) for rest in ((), ("nap",))}
