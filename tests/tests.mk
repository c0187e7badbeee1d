# `make test`, and a target for each of its parts. PYTEST_OPTIONS='-k NAME' picks tests.

PYTEST = BUILD=$(BUILD) $(PYTHON) -B -m pytest $(PYTEST_OPTIONS)
HOST_SUITES := test-cli test-live test-packaging

.PHONY: test test-programs test-this-kernel test-guest test-kernels test-vmlinux test-fuzz \
	$(HOST_SUITES)
test:
	$(RETURN_BUILD_ON_EXIT) $(MAKE) $(PARALLEL) test-programs && \
		$(MAKE) $(PARALLEL) --keep-going --output-sync=target test-guest test-this-kernel \
			test-cli test-unit test-fuzz lint-all

test-programs: all workloads $(GUEST_TARGETS)

$(HOST_SUITES): test-%: all workloads
	$(PYTEST) tests/$*

# One after the other: the kernel drops a sample that lands in another profiler's BPF program.
test-this-kernel: all workloads
	$(PYTEST) tests/live tests/packaging

test-guest: all
	$(PYTEST) tests/guest

test-kernels: all
	$(PYTEST) -m 'extra_kernel and not vmlinux' tests/guest

test-vmlinux: all workloads
	$(PYTEST) -m 'vmlinux and not extra_kernel' tests/cli tests/live tests/guest
