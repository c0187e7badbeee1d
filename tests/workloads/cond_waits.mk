$(BUILD)/workloads/cond_waits: tests/workloads/cond_waits.c
	$(call step,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -O2 -fomit-frame-pointer \
		$(ALL_LDFLAGS) -o $@ $<
