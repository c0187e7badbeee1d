# The resolver library: what include/kprobe-resolve.h declares, and no other global symbol.

LIBRARY := $(BUILD)/libkprobe-resolve
LIBRARY_SONAME := libkprobe-resolve.so.1
LIBRARY_SOURCES := $(filter-out %/snapshot.c,$(wildcard user/resolve/*.c user/resolve/kernel/*.c)) \
	$(patsubst %,user/util/%.c,clock error files intern line_reader vec)
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

.PHONY: library
# A shared library cannot be linked with -static.
all: $(if $(filter -static%,$(LDFLAGS)),,library)
library: $(LIBRARY).a $(LIBRARY).so.1

# One object, in which all but the interface is local, so that a caller's own names cannot clash.
$(BUILD)/obj/kprobe-resolve.o: $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/%.o) \
		$(BUILD)/obj/user/resolve/elf/elf_file.o
	$(call step,LINK)$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) --localize-hidden $@

$(LIBRARY).a: $(BUILD)/obj/kprobe-resolve.o
	$(call step,AR)rm -f $@ && $(AR) qcsD $@ $<

$(LIBRARY).so.1: $(BUILD)/obj/kprobe-resolve.o user/resolve/kernel/library.map
	$(call step,LINK)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -shared -o $@ $< -lelf \
		-Wl,-soname,$(LIBRARY_SONAME),--version-script,user/resolve/kernel/library.map,-z,defs
