#include "unit.h"

#include "resolve/process/jitdump.h"

#define PID 7
#define NOW 1000

static struct jitdump dump_with_flags(uint64_t flags)
{
	struct jitdump dump = {.now_ns = NOW};
	struct {
		uint32_t words[6];
		uint64_t time, flags;
	} header = {{0x4a695444, 1, sizeof(header), 0, 0, PID}, 0, flags};

	assert_int_equal(jitdump_parse(&dump, (const char *)&header, sizeof(header)),
			 sizeof(header));
	return dump;
}

struct record {
	uint32_t type, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t words[4];
	char name[8];
};

static void add(struct jitdump *dump, struct record record)
{
	record.size = sizeof(record);
	assert_int_equal(jitdump_parse(dump, (const char *)&record, sizeof(record)),
			 sizeof(record));
}

#define LOAD(time, pid, address, name) ((struct record){0, 0, time, pid, 0, {0, address, 16}, name})

static const char *name_at(const struct jitdump *dump, uint64_t address, uint64_t first,
			   uint64_t last)
{
	struct jit_match match = jit_code_find(&dump->code, address, first, last);

	return match.name ?: match.is_replaced ? "replaced" : "-";
}

TEST(a_name_holds_from_its_record_until_one_that_overlaps_it)
{
	struct jitdump dump = dump_with_flags(0);

	add(&dump, LOAD(100, PID, 0x100, "old"));
	add(&dump, LOAD(200, PID, 0x108, "new"));
	add(&dump, LOAD(300, PID + 1, 0x108, "child"));
	assert_string_equal(name_at(&dump, 0x108, 99, 99), "-");
	assert_string_equal(name_at(&dump, 0x108, 100, 199), "old");
	assert_string_equal(name_at(&dump, 0x108, 150, 250), "replaced");
	assert_string_equal(name_at(&dump, 0x108, 200, NOW), "new");
	assert_string_equal(name_at(&dump, 0x100, 200, NOW), "-");
	jit_code_clear(&dump.code);
}

TEST(moved_code_takes_its_name_along)
{
	struct jitdump dump = dump_with_flags(0);
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t words[5];
	} move = {1, sizeof(move), 200, PID, 0, {0, 0x100, 0x500, 16}};

	add(&dump, LOAD(100, PID, 0x100, "work"));
	jitdump_parse(&dump, (const char *)&move, sizeof(move));
	assert_string_equal(name_at(&dump, 0x100, 150, 150), "work");
	assert_string_equal(name_at(&dump, 0x100, 250, 250), "-");
	assert_string_equal(name_at(&dump, 0x50f, 250, 250), "work");
	jit_code_clear(&dump.code);
}

TEST(by_another_clock_the_last_record_wins)
{
	for (uint64_t flags = 0; flags <= 1; flags++) {
		struct jitdump dump = dump_with_flags(flags);
		uint64_t time = flags ? 100 : NOW + 1;

		add(&dump, LOAD(time, PID, 0x100, "old"));
		add(&dump, LOAD(time + 1, PID, 0x100, "new"));
		assert_string_equal(name_at(&dump, 0x100, 1, NOW), "new");
		jit_code_clear(&dump.code);
	}
}

TEST(a_record_shorter_than_its_header_ends_the_reading)
{
	struct jitdump dump = dump_with_flags(0);
	struct record record = LOAD(100, PID, 0x100, "work");

	assert_int_equal(jitdump_parse(&dump, (const char *)&record, sizeof(record)), 0);
	assert_true(dump.is_damaged);
}

RUN_TESTS(cmocka_unit_test(a_name_holds_from_its_record_until_one_that_overlaps_it),
	  cmocka_unit_test(moved_code_takes_its_name_along),
	  cmocka_unit_test(by_another_clock_the_last_record_wins),
	  cmocka_unit_test(a_record_shorter_than_its_header_ends_the_reading))
