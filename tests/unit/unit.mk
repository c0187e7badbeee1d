# Each tests/unit/test_NAME.c is a cmocka program, built with the product under ASan and UBSan.
# Any other .c file here is a helper that all of them may use.

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
SANITIZED := $(BUILD)/sanitized
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test-unit run-unit-tests
test-unit:
	$(MAKE) BUILD=$(SANITIZED) CFLAGS='$(SANITIZE)' run-unit-tests

# UNIT=vec runs only the programs whose names start with test_vec.
run-unit-tests: $(filter $(BUILD)/tests/unit/test_$(UNIT)%,$(UNIT_TESTS))
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

$(BUILD)/tests/unit/product.a: $(filter-out %/cli/main.o,$(OBJECTS)) \
		$(UNIT_HELPERS:%.c=$(BUILD)/obj/%.o)
	$(call step,AR)rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/unit/test_kernel_frames: UNIT_MOCKS := $(addprefix kernel_watch_,open close view)
$(BUILD)/tests/unit/test_module_walk: UNIT_MOCKS := modules_read module_stubs_read \
	kernel_lookup_works kernel_lookup_ask
$(BUILD)/tests/unit/test_causes: UNIT_MOCKS := name_part
$(BUILD)/tests/unit/test_raw_samples: UNIT_MOCKS := watchers_use_profile kernel_code_name \
	kernel_code_sees_through user_code_name user_code_unwind user_code_tally

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/tests/unit/product.a
	$(call step,LINK)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(UNIT_MOCKS:%=-Wl,--wrap=%) -o $@ $^ \
		-lcmocka $(LIBS)

-include $(wildcard $(BUILD)/obj/tests/unit/*.d)
