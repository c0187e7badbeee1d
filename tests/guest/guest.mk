# `make guest-CPU` builds what a guest runs, statically, in $(BUILD)/static/CPU.

GUEST_TARGETS := guest-x86_64 guest-aarch64 guest-s390x
# With those that only `make test-kernels` boots.
ALL_GUEST_TARGETS := $(GUEST_TARGETS) guest-powerpc64le
CROSS_TARGETS := $(filter-out guest-$(ARCH),$(ALL_GUEST_TARGETS))
debian_architecture = $(subst x86_64,amd64,$(subst aarch64,arm64,$(subst powerpc64le,ppc64el,$1)))

$(CROSS_TARGETS): GUEST_OPTIONS = CC='$(shell command -v ccache) $*-linux-gnu-gcc'
$(CROSS_TARGETS): SYSROOT_CPPFLAGS = -isystem '$$sysroot'/usr/include \
	-isystem '$$sysroot'/usr/include/$*-linux-gnu
$(CROSS_TARGETS): SYSROOT_LDFLAGS = -L'$$sysroot'/usr/lib/$*-linux-gnu
$(CROSS_TARGETS): FETCH_SYSROOT = sysroot=$$($(PYTHON) tests/support/debian.py \
	$(call debian_architecture,$*) $(LIBRARY_PACKAGE_NAMES)) &&

.PHONY: $(ALL_GUEST_TARGETS)
$(ALL_GUEST_TARGETS): guest-%:
	$(FETCH_SYSROOT) $(MAKE) BUILD=$(BUILD)/static/$* $(STATIC_OPTIONS) $(GUEST_OPTIONS) \
		all workloads $(BUILD)/static/$*/agent

$(BUILD)/agent: tests/guest/agent.c
	$(call step,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $<
