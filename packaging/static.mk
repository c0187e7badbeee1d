# One file to copy onto a server. It cannot load libraries, so it omits what needs them.

STATIC_OPTIONS = CPPFLAGS='$(CPPFLAGS) -DKPROBE_PROF_STATIC $(SYSROOT_CPPFLAGS)' \
	LDFLAGS='$(LDFLAGS) -static $(SYSROOT_LDFLAGS)'

.PHONY: static
static:
	$(MAKE) BUILD=$(BUILD)/static/$(ARCH) $(STATIC_OPTIONS) all
