# Each NAME.proto under user/ becomes $(GEN)/NAME.pb-c.h, and code that is linked in.

PROTOC_C ?= protoc-c
PROTOS := $(wildcard user/*/*/*.proto)
PROTO_NAMES := $(basename $(notdir $(PROTOS)))

GENERATED += $(PROTO_NAMES:%=$(GEN)/%.pb-c.h)
OBJECTS += $(PROTO_NAMES:%=$(BUILD)/obj/gen/%.pb-c.o)

vpath %.proto $(dir $(PROTOS))

$(GEN)/%.pb-c.c $(GEN)/%.pb-c.h: %.proto
	$(call step,PROTOC)$(PROTOC_C) --proto_path=$(<D) --c_out=$(GEN) $<

$(BUILD)/obj/gen/%.pb-c.o: $(GEN)/%.pb-c.c
	$(call step,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $<
