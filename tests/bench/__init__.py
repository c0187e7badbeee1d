"""Benchmarks: this program beside its peers. See docs/performance.md."""
