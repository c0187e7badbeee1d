# call_chain_bare is call_chain without frame pointers.

workloads: $(BUILD)/workloads/call_chain_bare

# What s390x has instead of frame pointers.
$(BUILD)/workloads/call_chain: ALL_CFLAGS += $(if $(filter s390x,$(ARCH)),-mbackchain)

# These do nothing on a processor without pointer authentication.
$(addprefix $(BUILD)/workloads/,call_chain call_chain_bare sleep_deep): \
	ALL_CFLAGS += $(if $(filter aarch64,$(ARCH)),-mbranch-protection=pac-ret)

$(BUILD)/workloads/call_chain_bare: tests/workloads/call_chain.c
	$(call step,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -O2 -fomit-frame-pointer \
		$(ALL_LDFLAGS) -o $@ $<
