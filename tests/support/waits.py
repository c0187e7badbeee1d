"""Reads the parts of waits out of a profile."""
from support.program import Profile, Stacks

SECOND = 1_000_000
WOKEN_BY, RUN_QUEUE, THROTTLED = "[woken by]", "[run queue]", "[throttled]"


def near(value: float, wanted: float, share: float = 0.05) -> bool:
    return wanted * (1 - share) <= value <= wanted * (1 + share)


def wakers_of(result: Profile, *frames: str) -> Stacks:
    """What follows [woken by] in the waits that have all these frames before it."""
    wakers: Stacks = {}
    for stack, weight in result.stacks.items():
        if WOKEN_BY in stack and set(frames) <= set(stack[:stack.index(WOKEN_BY)]):
            waker = stack[stack.index(WOKEN_BY) + 1:]
            wakers[waker] = wakers.get(waker, 0) + weight
    return wakers


def woken_by(wakers: Stacks, name: str, *frames: str) -> int:
    return sum(weight for waker, weight in wakers.items()
               if waker[0] == name and set(frames) <= set(waker))
