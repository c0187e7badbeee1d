# One file to copy onto a server. It cannot load libraries, so it omits what needs them.

STATIC_OPTIONS = CPPFLAGS='$(CPPFLAGS) -DKPROBE_PROF_STATIC $(SYSROOT_CPPFLAGS)' \
	LDFLAGS='$(LDFLAGS) -static $(SYSROOT_LDFLAGS)'

ifneq ($(filter -static,$(LDFLAGS)),)
OBJECTS += $(BUILD)/obj/packaging/no_dlopen.o
$(PROGRAM): ALL_LDFLAGS += -Wl,--wrap=dlopen
endif

.PHONY: static
static:
	$(MAKE) BUILD=$(BUILD)/static/$(ARCH) $(STATIC_OPTIONS) all
