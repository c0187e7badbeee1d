# `make bench` runs every tests/bench/bench_NAME.py; BENCH='NAME...' picks some.
# For `events`, ROWS, ROUNDS and BASELINE are described in docs/performance.md.
# A benchmark that needs a program of its own adds it, in a .mk file here, to bench-programs.

.PHONY: bench bench-programs
bench-programs: $(PROGRAM) workloads

bench: bench-programs
	BUILD=$(BUILD) PYTHONPATH=tests /usr/bin/python3 -B -m bench $(BENCH)
