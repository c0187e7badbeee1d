# One file to copy onto a server. It cannot load libraries, so it omits what needs them.

STATIC_OPTIONS = CPPFLAGS='$(CPPFLAGS) -DKPROBE_PROF_STATIC $(SYSROOT_CPPFLAGS)' \
	LDFLAGS='$(LDFLAGS) -static $(SYSROOT_LDFLAGS)'

ELFUTILS_SEARCH := $(BUILD)/libkprobe-elfutils-search.a

ifneq ($(filter -static,$(LDFLAGS)),)
OBJECTS += $(BUILD)/obj/packaging/no_dlopen.o
$(PROGRAM): ALL_LDFLAGS += -Wl,--wrap=dlopen
AFTER_LIBELF := $(ELFUTILS_SEARCH)
LIBS += $(AFTER_LIBELF)
$(PROGRAM): | $(AFTER_LIBELF)
endif

# Static users of the resolver library need it too.
library: $(ELFUTILS_SEARCH)
$(ELFUTILS_SEARCH): $(BUILD)/obj/packaging/elfutils_search.o
	$(call step,AR)rm -f $@ && $(AR) qcsD $@ $<

.PHONY: static
static:
	$(MAKE) BUILD=$(BUILD)/static/$(ARCH) $(STATIC_OPTIONS) all
