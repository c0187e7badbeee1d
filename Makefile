# Builds the program. Each folder with rules of its own keeps them in a .mk file, included below.

VERSION := 1.0.0
BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
LLVM_STRIP ?= llvm-strip
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(V),,--silent)

# A recipe that starts with $(call step,NAME) gets its target's folder, and prints one short line.
step = mkdir -p $(@D) && printf '  %-7s %s\n' $1 $@ &&
# For a $(MAKE) that should use every CPU, unless the caller has chosen a number.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

include packaging/packages.mk

PROGRAM := $(BUILD)/kprobe-prof
GEN := $(BUILD)/gen
TARGET := $(shell $(CC) -dumpmachine 2>/dev/null)
ARCH := $(firstword $(subst -, ,$(TARGET)))

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers $(if $(WERROR),-Werror)
# The second makes __u64 the same type on PowerPC as elsewhere.
ALL_CPPFLAGS = -D_GNU_SOURCE -D__SANE_USERSPACE_TYPES__ \
	-DKPROBE_PROF_VERSION='"$(VERSION)"' -Iuser -Iinclude \
	-DKPROBE_PROF_ARCH='"$(ARCH)"' -isystem $(GEN) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections \
	-fstack-protector-strong -pthread $(WARNINGS) $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,--as-needed,--gc-sections,-z,relro,-z,now $(LDFLAGS)
# In dependency order, so that the same list links statically.
LIBS := -lbpf -ltraceevent -lprotobuf-c -liberty -lncursesw -ltinfo -ldw -lelf -llzma -lbz2 \
	-lzstd -lz -lm -ldl

SOURCES := $(sort $(shell find user -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
# Files under $(GEN) that sources include; the .mk files add to this and to OBJECTS.
GENERATED :=

include $(wildcard bpf/*.mk user/*.mk user/*/*.mk)
include $(filter-out %/packages.mk,$(wildcard packaging/*.mk)) $(wildcard tests/*/*.mk tests/*.mk)

.PHONY: all clean help
all: $(PROGRAM)

$(PROGRAM): $(OBJECTS)
	$(call step,LINK)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBS)

$(GENERATED): | $(PACKAGES_CHECKED)

$(BUILD)/obj/%.o: %.c | $(PACKAGES_CHECKED) $(GENERATED)
	$(call step,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

help:
	@cat packaging/make-help.txt

-include $(OBJECTS:.o=.d)
