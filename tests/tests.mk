# `make test`, and a target for each of its parts. PYTEST_OPTIONS='-k NAME' picks tests.

PYTEST = BUILD=$(BUILD) $(PYTHON) -B -m pytest $(PYTEST_OPTIONS)
HOST_SUITES := test-cli test-live test-packaging

.PHONY: test test-programs test-this-kernel test-guest test-kernels test-vmlinux test-fuzz \
	test-untimed $(HOST_SUITES)
# The live and guest tests check times, so they take turns, and the rest gives way to them.
test:
	$(RETURN_BUILD_ON_EXIT) $(MAKE) $(PARALLEL) test-programs && { \
		$(MAKE) -j$$(($$(nproc) + 1)) --keep-going --output-sync=target \
			test-this-kernel test-untimed; \
		failed=$$?; $(MAKE) test-guest && [ $$failed = 0 ]; }

test-untimed:
	nice -n 19 $(MAKE) test-cli test-unit test-fuzz lint-all

test-programs: all workloads $(GUEST_TARGETS)

$(HOST_SUITES): test-%: all workloads
	$(PYTEST) tests/$*

# One after the other: the kernel drops a sample that lands in another profiler's BPF program.
test-this-kernel: all workloads
	$(PYTEST) tests/live tests/packaging

# Each guest's tests stay in one worker, which boots it once.
SIDE_BY_SIDE := --numprocesses auto --maxprocesses 4 --dist loadgroup

test-guest: all
	$(PYTEST) $(SIDE_BY_SIDE) tests/guest

test-kernels: all
	$(PYTEST) $(SIDE_BY_SIDE) -m 'extra_kernel and not vmlinux' tests/guest

test-vmlinux: all workloads
	$(PYTEST) -m 'vmlinux and not extra_kernel' tests/cli tests/live tests/guest
