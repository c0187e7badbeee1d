"""What tests/workloads/probed.c gives, for the tests of uprobes on the host and in guests."""
import collections

from support.program import Profile

CAKE = "[arg0=cake:??[2J? 1]"
ORDER_FIELDS = "--split", "arg0:string,arg1:errno"


def from_frame(result: Profile, first: str) -> dict[str, int]:
    """The stacks from that frame on, which each must have."""
    found: dict[str, int] = collections.Counter()
    for stack, weight in result.stacks.items():
        assert first in stack[1:], stack
        found[";".join(stack[stack.index(first, 1):])] += weight
    return found


def orders(count: int) -> dict[str, int]:
    """By ORDER_FIELDS."""
    return {"shop;buy_tea;take_order;[arg0=tea];[arg1=0]": 2 * count,
            f"shop;buy_cake;take_order;{CAKE};[arg1=-ENOENT]": count}


DESCENTS = {"main" + ";descend" * depth: 1 for depth in range(1, 5)}
