# Each bpf/NAME.bpf.c becomes the skeleton NAME.skel.h, which embeds it in the program.

BPF_SOURCES := $(filter-out $(if $(filter x86_64,$(ARCH)),,%_direct.bpf.c),$(wildcard bpf/*.bpf.c))
BPF_ARCH := $(patsubst $(ARCH):%,%,$(filter $(ARCH):%,x86_64:x86 aarch64:arm64 s390x:s390 \
	powerpc64le:powerpc))
BPF_TARGET := $(if $(filter s390x,$(ARCH)),bpfeb,bpfel)
# Block placement can turn a loop so that its end falls through to its start, which the verifier
# refuses before Linux 6.7.
BPF_CFLAGS = -mcpu=v3 -O2 -g -std=gnu11 -D__TARGET_ARCH_$(BPF_ARCH) \
	-mllvm -disable-block-placement \
	-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror) \
	-fdebug-prefix-map=$(CURDIR)=. -DARCH_HEADER='"arch/$(ARCH).h"' -I$(GEN) -Ibpf -Iinclude -Ivmlinux-h $(CPPFLAGS) \
	-idirafter /usr/include/$(TARGET) -idirafter /usr/$(TARGET)/include

GENERATED += $(BPF_SOURCES:bpf/%.bpf.c=$(GEN)/%.skel.h)

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c | $(PACKAGES_CHECKED) $(GEN)/event_kinds.inc
	$(call step,BPF)$(CLANG) -target $(BPF_TARGET) $(BPF_CFLAGS) -MMD -MP -c -o $@ $<
	$(LLVM_STRIP) -g $@

# Made again when a file comes or goes, which changes the folder's time.
$(GEN)/event_kinds.inc: bpf/events
	$(call step,GEN)printf '#include "%s"\n' $(sort $(wildcard bpf/events/*.h)) | sed s,bpf/,, > $@

# The names of the kernel's structs that the programs read, as C strings.
GENERATED += $(GEN)/kernel_types.inc
$(GEN)/kernel_types.inc: $(wildcard vmlinux-h/*.h)
	$(call step,GEN)sed -n 's/___[a-z_]* {$$/ {/; s/^struct \([a-z0-9_]*\) {$$/"\1",/p' $^ > $@

ifeq ($(BPF_TARGET),bpfel)
$(GEN)/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(call step,GEN)$(BPFTOOL) gen skeleton $< name $*_bpf > $@
else
# bpftool reads only the byte order of the machine that it runs on, which `-target bpf` gives.
$(GEN)/%.skel.h: $(BUILD)/bpf/%.bpf.o bpf/replace-object
	$(call step,GEN)$(CLANG) -target bpf $(BPF_CFLAGS) -c -o $<.host bpf/$*.bpf.c
	$(BPFTOOL) gen skeleton $<.host name $*_bpf > $<.host.h
	bpf/replace-object $*_bpf $< < $<.host.h > $@
endif

-include $(BPF_SOURCES:bpf/%.c=$(BUILD)/bpf/%.d)
