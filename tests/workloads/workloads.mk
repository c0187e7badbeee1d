# Each tests/workloads/NAME.c is a program that the tests and benchmarks profile.

WORKLOADS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))

.PHONY: workloads
workloads: $(WORKLOADS)

$(BUILD)/workloads/%: tests/workloads/%.c $(wildcard tests/workloads/*.h) \
		$(BUILD)/obj/user/util/clock.o | $(AFTER_LIBELF)
	$(call step,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -fno-omit-frame-pointer \
		$(ALL_LDFLAGS) -o $@ $< $(filter %.o,$^) -lbpf -lelf -lzstd -lz $(AFTER_LIBELF)
