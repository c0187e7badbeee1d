"""Stands in for Pyroscope: reads a push request, and holds it to a default server's rules."""
import re
from collections import Counter
from dataclasses import dataclass

from support.http_server import Request
from support.pprof import Pprof, decode

ENDPOINT = "/push.v1.PusherService/Push"
MAX_LABELS, MAX_SAMPLES, MAX_BURST_BYTES = 30, 16_000, 2 << 20
NS_PER_MS = 1_000_000


@dataclass
class Series:
    labels: dict[str, str]
    profile: Pprof

    @property
    def profile_type(self) -> str:
        (sample_type,) = self.profile.sample_types
        return f"{self.labels['__name__']}:{sample_type}:{self.profile.period_type}"


def read_series(data: bytes) -> Series:
    message = decode(data)
    pairs = [(label[1][0].decode(), label[2][0].decode()) for label in map(decode, message[1])]
    (sample,) = message[2]
    series = Series(dict(pairs), Pprof(decode(sample)[1][0]))

    assert len(series.labels) == len(pairs) <= MAX_LABELS and series.labels["service_name"]
    assert all(re.fullmatch(r"[a-zA-Z_]\w*", name, re.ASCII) for name in series.labels)
    assert re.fullmatch(r"\w+(:\w+){4}", series.profile_type, re.ASCII)
    assert series.profile.strings[0] == "" and series.profile.time_ns
    assert 0 < len(series.profile.samples) <= MAX_SAMPLES
    # Each value of a sample's label would become a series.
    assert not any(sample.label_count for sample in series.profile.samples)
    return series


def read_requests(requests: list[Request], prefix: str = "") -> list[Series]:
    everything = []
    for request in requests:
        assert request.path == prefix + ENDPOINT
        assert request.headers["Content-Type"] == "application/proto"
        series = [read_series(data) for data in decode(request.body)[1]]
        assert series and sum(one.profile.size for one in series) <= MAX_BURST_BYTES
        everything += series

    # Of a series' profiles in one millisecond, only one would be kept.
    identities = {(*sorted(one.labels.items()), one.profile.time_ns // NS_PER_MS)
                  for one in everything}
    assert len(identities) == len(everything)
    return everything


def stacks_of(series: list[Series]) -> dict[tuple[str, ...], int]:
    """Root first, as folded stacks are."""
    stacks: Counter[tuple[str, ...]] = Counter()
    for sample in (sample for one in series for sample in one.profile.samples):
        names = [line.function for location in sample.locations for line in location.lines]
        stacks[tuple(reversed(names))] += sample.values[0]
    return dict(stacks)
