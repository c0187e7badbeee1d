# <sys/sdt.h> suits every architecture, but Debian installs it for the host's alone.
$(BUILD)/workloads/probed: ALL_CPPFLAGS += -idirafter /usr/include/$(shell gcc -print-multiarch)
$(BUILD)/workloads/probed: ALL_CFLAGS += -fno-shrink-wrap $(if $(filter s390x,$(ARCH)),-mbackchain)
