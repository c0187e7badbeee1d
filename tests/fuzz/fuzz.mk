# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target, built with the parsers under ASan and UBSan.
# `make fuzz` runs each for FUZZ_SECONDS, and keeps what it learns; `make fuzz-NAME` runs one.

FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 300
FUZZ_SMOKE_RUNS := 2000
FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

# What no parser needs is left out, since compiling is most of the short pass.
FUZZ_SOURCES := $(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)) \
	$(filter-out user/cli/% user/collect/% user/track/% user/session/% user/deliver/%,$(SOURCES)) \
	$(patsubst %,user/%.c,cli/option_values deliver/push/credentials deliver/push/labels) \
	user/collect/cpus.c user/track/containers.c $(GEN)/pprof.pb-c.c

.PHONY: fuzz fuzz-smoke $(FUZZ_TARGETS:%=fuzz-%) $(FUZZ_TARGETS:%=fuzz-smoke-%)
fuzz:
	$(MAKE) $(PARALLEL) --keep-going $(FUZZ_TARGETS:%=fuzz-%)

test-fuzz: fuzz-smoke
fuzz-smoke: $(FUZZ_TARGETS:%=fuzz-smoke-%)

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: $(FUZZ)/fuzz_% $(FUZZ)/seeds/written
	tests/fuzz/run $(FUZZ) $* $(FUZZ)/corpus/$* -max_total_time=$(FUZZ_SECONDS)

# From the seeds alone, and with the same random numbers each time.
$(FUZZ_TARGETS:%=fuzz-smoke-%): fuzz-smoke-%: $(FUZZ)/fuzz_% $(FUZZ)/seeds/written
	rm -rf $(FUZZ)/smoke/$*
	tests/fuzz/run $(FUZZ) $* $(FUZZ)/smoke/$* -seed=1 -runs=$(FUZZ_SMOKE_RUNS)

$(FUZZ)/seeds/written: tests/fuzz/seeds.py
	$(call step,SEEDS)PYTHONPATH=tests $(PYTHON) -B -m fuzz.seeds $(@D) && touch $@

$(FUZZ)/obj/%.o: %.c | $(GENERATED)
	$(call step,CC)$(CLANG) $(ALL_CPPFLAGS) -std=gnu11 -ffunction-sections $(WARNINGS) \
		$(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(FUZZ)/parsers.a: $(FUZZ_SOURCES:%.c=$(FUZZ)/obj/%.o)
	$(call step,AR)rm -f $@ && $(AR) qcs $@ $^

# Event specs are parsed against a made-up kernel, so that no input reaches the real one.
$(FUZZ)/fuzz_events: FUZZ_MOCKS := tracefs_open tracefs_read perf_open_on_cpu file_read_number \
	diagnosis_can_profile kallsyms_read

$(FUZZ_TARGETS:%=$(FUZZ)/fuzz_%): $(FUZZ)/%: $(FUZZ)/obj/tests/fuzz/%.o $(FUZZ)/parsers.a \
		$(FUZZ)/rest.a
	$(call step,LINK)$(CLANG) $(FUZZ_FLAGS) -fsanitize=fuzzer $(ALL_LDFLAGS) \
		$(FUZZ_MOCKS:%=-Wl,--wrap=%) -o $@ $< -Wl,--start-group $(filter %.a,$^) \
		-Wl,--end-group $(LIBS)

# What the parsers refer to beyond themselves comes from the ordinary build.
$(FUZZ)/rest.a: $(filter-out $(FUZZ_SOURCES:%.c=$(BUILD)/obj/%.o) %/main.o %.pb-c.o,$(OBJECTS))
	$(call step,AR)rm -f $@ && $(AR) qcs $@ $^

-include $(patsubst %.c,$(FUZZ)/obj/%.d,$(FUZZ_SOURCES) $(wildcard tests/fuzz/fuzz_*.c))
