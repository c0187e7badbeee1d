# The driver of bench_resolver.py, which uses the library as any other program would.

bench-programs: $(BUILD)/bench/resolver_timer

$(BUILD)/bench/resolver_timer: tests/bench/resolver_timer.c $(BUILD)/libkprobe-resolve.a \
		$(BUILD)/obj/user/util/clock.o
	$(call step,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ -lelf -ldl
