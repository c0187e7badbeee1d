# Each bpf/NAME.bpf.c becomes the skeleton NAME.skel.h, which embeds it in the program.

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
BPF_ARCH := $(patsubst x86_64,x86,$(patsubst aarch64,arm64,$(patsubst s390x,s390,$(ARCH))))
BPF_CFLAGS = -target $(if $(filter s390x,$(ARCH)),bpfeb,bpfel) -mcpu=v3 -O2 -g -std=gnu11 \
	-D__TARGET_ARCH_$(BPF_ARCH) -Wall -Wextra -Wno-unused-parameter $(if $(WERROR),-Werror) \
	-fdebug-prefix-map=$(CURDIR)=. -Ibpf -Iinclude -Ivmlinux-h $(CPPFLAGS) \
	-idirafter /usr/include/$(TARGET) -idirafter /usr/$(TARGET)/include

GENERATED += $(BPF_SOURCES:bpf/%.bpf.c=$(GEN)/%.skel.h)

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c
	$(call step,BPF)$(CLANG) $(BPF_CFLAGS) -MMD -MP -c -o $@ $<
	$(Q)llvm-strip -g $@

$(GEN)/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(call step,GEN)$(BPFTOOL) gen skeleton $< name $*_bpf > $@

-include $(BPF_SOURCES:bpf/%.c=$(BUILD)/bpf/%.d)
