"""Both kernel unwinders on ten million events of the stress-ng mix."""
from collections import Counter

from bench.measure import require_root, target
from bench.stress import stress_mix
from support.program import profile

EVENTS = 10_000_000
SECONDS_PER_RUN = 10
MIXED = ("kmem:kmem_cache_alloc", "sched:sched_switch", "timer:hrtimer_expire_entry",
         "irq:softirq_entry", "exceptions:page_fault_kernel")


def main() -> None:
    require_root()
    counts: Counter[str] = Counter()
    with stress_mix():
        while counts["cached"] + counts["kernel"] < EVENTS:
            counts.update(profile("-K", "--kernel-unwinder", "verify", "-d", SECONDS_PER_RUN,
                                  "-e", ",".join(MIXED))
                          .stats["unwinder"])
    total = counts["cached"] + counts["kernel"]
    print(f"\n{total:,} events, {counts['kernel']:,} of them left to the kernel")
    target("Mismatches", counts["mismatched"], at_most=0)
    target("Served from the cache, %", 100 * counts["cached"] / total, at_least=95)
