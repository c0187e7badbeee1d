/* Compiles expressions, and runs them with the code that runs in the kernel. */
#include "unit.h"

#include "events/field_text.h"
#include "events/where.h"
#include "util/basics.h"

#include <inttypes.h>
#include <sys/syscall.h>

#define THIS_TID 4242
#define ABSENT_PAGE ((const char *)16)

static uint64_t bpf_get_current_pid_tgid(void)
{
	return UINT64_C(77) << 32 | THIS_TID;
}

static long bpf_probe_read_kernel(void *into, uint32_t size, const void *from)
{
	memcpy(into, from, size);
	return 0;
}

static long bpf_probe_read_kernel_str(void *into, uint32_t size, const void *from)
{
	if (from == ABSENT_PAGE) {
		memset(into, 0, size);
		return -EFAULT;
	}

	size_t length = strnlen(from, size - 1);

	memcpy(into, from, length);
	((char *)into)[length] = '\0';
	return (long)length + 1;
}

#define barrier_var(variable) ((void)0)
#define bpf_probe_read_user_str bpf_probe_read_kernel_str

static bool is_32_bit_process;

static bool in_32_bit_syscall(void)
{
	return is_32_bit_process;
}

#include "../../bpf/events/field_evaluation.h"

struct record {
	uint64_t common;
	int8_t s8;
	uint8_t u8;
	int16_t s16;
	uint16_t u16;
	int32_t s32;
	uint32_t u32;
	int64_t s64;
	uint64_t u64;
	char tag[4];
	uint32_t path, relative;
	uint8_t address[4];
	const char *pointer;
	char comm[16];
	char tail[2 * (FIELD_MAX_STRING + 2)];
};

#define FIELD(declaration, offset, size, sign) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #sign ";\n"
#define HEADER \
	"name: sample\nID: 1\nformat:\n" FIELD("unsigned short common_type", 0, 2, 0) \
		FIELD("int common_pid", 4, 4, 1) "\n"

// clang-format off
static const char sample_format[] = HEADER
	FIELD("s8 s8", 8, 1, 1)
	FIELD("u8 u8", 9, 1, 0)
	FIELD("short s16", 10, 2, 1)
	FIELD("unsigned short u16", 12, 2, 0)
	FIELD("int s32", 16, 4, 1)
	FIELD("unsigned int u32", 20, 4, 0)
	FIELD("long s64", 24, 8, 1)
	FIELD("u64 u64", 32, 8, 0)
	FIELD("char tag[4]", 40, 4, 0)
	FIELD("__data_loc char[] path", 44, 4, 0)
	FIELD("__rel_loc char[] relative", 48, 4, 0)
	FIELD("u8 address[4]", 52, 4, 0)
	FIELD("const char * pointer", 56, 8, 0)
	FIELD("char comm[16]", 64, 16, 0)
	"\nprint fmt: \"%s %s\", __print_symbolic(REC->u32, { 3, \"NO_SOCKET\" }), "
	"REC->u16 ? __print_flags(REC->u16, \"|\", { (1 << 4), \"ZERO\" }) : \"none\"\n";

static const char syscall_format[] = HEADER
	FIELD("int __syscall_nr", 8, 4, 1)
	FIELD("int dfd", 16, 8, 0)
	FIELD("unsigned int fd", 24, 8, 0)
	FIELD("umode_t mode", 32, 8, 0)
	FIELD("loff_t pos", 40, 8, 0)
	FIELD("const char * name", 48, 8, 0)
	"\nprint fmt: \"%d\", REC->fd\n";
// clang-format on

static struct field_program program;
static struct error err;

static bool compile(const char *event, const char *where, const char *weight)
{
	AUTO(event_format_free)
	struct event_format *format = event_format_parse(
		event, starts_with(event, "syscalls:") ? syscall_format : sample_format, &err);

	assert_non_null(format);
	return where_compile(format, where, weight, &program, &err);
}

static bool run(const char *event, const char *where, const void *record)
{
	struct field_string copy;

	if (!compile(event, where, NULL))
		fail_msg("%s: %s", where, err.message);
	memset(&copy, 'x', sizeof(copy));
	return field_program_accepts(record, &program, program.test_count, &copy);
}

static bool holds(const char *where, const struct record *record)
{
	return run("test:sample", where, record);
}

static void assert_refused(const char *where, const char *weight, const char *message)
{
	assert_false(compile("test:sample", where, weight));
	assert_int_equal(err.kind, ERROR_USAGE);
	assert_contains(err.message, message);
}

static void set_strings(struct record *record, const char *text)
{
	uint32_t size = (uint32_t)strlen(text) + 1, start = offsetof(struct record, tail);

	memcpy(record->tail, text, size);
	record->path = size << FIELD_LOC_BITS | start;
	record->relative = size << FIELD_LOC_BITS | (start - offsetof(struct record, address));
	record->pointer = record->tail;
}

TEST(and_binds_tighter_than_or)
{
	struct record record = {.u8 = 1};

	assert_true(holds("u8 == 1 || u16 == 1 && u32 == 1", &record));
	assert_false(holds("(u8 == 1 || u16 == 1) && u32 == 1", &record));
	assert_true(holds("!u16 && !!u8", &record));
}

TEST(literals_mean_what_they_do_in_c)
{
	struct record record = {.s32 = -1, .u32 = UINT32_MAX, .u16 = 0644, .s64 = INT64_MIN};

	assert_true(holds("s32 == -1 && s32 == 0xffffffff && u32 == -1 && u16 == 0644", &record));
	assert_true(holds("s32 < 0 && u32 > 0 && s64 == -9223372036854775808", &record));
	assert_true(holds("s32 & 0x80000000 && (u16 & 7) == 4 && u16 & 070 == 040", &record));
	assert_true(holds("common_pid == 4242", &record));
}

TEST(printed_names_stand_for_their_values)
{
	assert_true(holds("u32 == NO_SOCKET && u16 & ZERO", &(struct record){.u32 = 3, .u16 = 17}));
	assert_false(holds("u32 == NO_SOCKET || u16 & ZERO", &(struct record){.u32 = 4, .u16 = 1}));
	assert_refused("u32 == NO_SOCKT", NULL, "did you mean NO_SOCKET?");
	assert_refused("u32 == ZERO", NULL, "one of: NO_SOCKET");
}

TEST(a_system_call_argument_has_its_declared_size_and_sign)
{
	const uint64_t junk = UINT64_C(0xdead) << 32;
	const uint64_t record[8] = {[2] = (uint32_t)-100, junk | 9, junk | 0x10000 | 0644, -5};

	assert_true(run("syscalls:x", "dfd == -100 && dfd < 0 && fd == 9", record));
	assert_true(run("syscalls:x", "mode == 0644 && pos < 0 && name == 0", record));
	assert_true(compile("syscalls:x", "name == x", NULL));
	assert_int_equal(program.tests[0].place.source, FIELD_USER_POINTER);
	assert_false(compile("syscalls:x", "__syscall_nr == 1", NULL));
}

TEST(strings_of_every_kind_and_length_compare_exactly)
{
	static const char *const fields[] = {"path", "relative", "pointer"};
	char text[FIELD_MAX_STRING + 2], where[2 * FIELD_MAX_STRING];
	struct record record = {0};

	for (int length = 0; length <= FIELD_MAX_STRING; length++) {
		for (int actual = MAX(length - 1, 0); actual <= length + 1; actual++) {
			const char *field = fields[(length + actual) % ARRAY_SIZE(fields)];

			memset(text, 'a', sizeof(text));
			snprintf(where, sizeof(where), "%s == '%.*s'", field, length, text);
			text[actual] = '\0';
			set_strings(&record, text);
			assert_int_equal(holds(where, &record), actual == length);
			if (!actual)
				continue;
			record.tail[actual - 1] = 'b';
			assert_false(holds(where, &record));
		}
	}
}

TEST(a_full_array_needs_no_nul)
{
	struct record record = {.tag = {'a', 'b', 'c', 'd'}, .path = 0x65656565, .comm = "a\"b"};

	assert_true(holds("tag == abcd && tag != abc && tag ~ 'ab*' && tag ~ 'abcd*'", &record));
	assert_true(holds("comm == \"a\\\"b\" && comm ~ '*' && !(comm ~ a)", &record));
}

TEST(an_unreadable_string_is_counted_and_a_null_pointer_is_not)
{
	assert_false(holds("pointer == ''", &(struct record){0}));
	assert_int_equal(program.unreadable, 0);
	assert_true(holds("pointer != x", &(struct record){.pointer = ABSENT_PAGE}));
	assert_int_equal(program.unreadable, 1);
}

TEST(a_negative_weight_is_zero)
{
	struct record record = {.s32 = -11, .u32 = UINT32_MAX};

	assert_true(compile("test:sample", NULL, "s32"));
	assert_int_equal(field_weight((char *)&record, &program.weight), 0);
	assert_true(compile("test:sample", NULL, "u32"));
	assert_int_equal(field_weight((char *)&record, &program.weight), UINT32_MAX);
}

TEST(errors_name_the_place_and_the_way_out)
{
	assert_refused("u8 = 1", NULL, "--where: at column 4 ('= 1'): write '=='");
	assert_refused("u8 ==", NULL, "at the end: expected a value");
	assert_refused("(u8 == 1", NULL, "expected '&&', '||' or ')'");
	assert_refused("u8 == 1 u16", NULL, "column 9 ('u16'): expected '&&', '||' or the end");
	assert_refused(" ", NULL, "expected a field's name");
	assert_refused("u8 == 256", NULL, "only goes from 0 to 255");
	assert_refused("u8 > -1", NULL, "only goes from 0 to 255");
	assert_refused("s8 < 128", NULL, "only goes from -128 to 127");
	assert_refused("u64 == 18446744073709551616", NULL, "more than 64 bits");
	assert_refused("u8 == 4k", NULL, "not a number");
	assert_refused("u8 == '1'", NULL, "expected a number");
	assert_refused("path < a", NULL, "is a string");
	assert_refused("path == /etc", NULL, "quote that");
	assert_refused("path == 'a", NULL, "no closing '");
	assert_refused("path == 'a\\", NULL, "can follow a backslash");
	assert_refused("path ~ '*.c'", NULL, "one '*' at the end");
	assert_refused("comm == systemd-journald", NULL, "write \"systemd-journal\"");
	assert_refused("address == 1", NULL, "only integers and strings");
	assert_refused("common_type == 1", NULL, "only common_pid");
	assert_refused("pth == a", NULL, "did you mean 'path'? Its fields are: s8, u8, s16,");
	assert_refused(NULL, "bytes", "--weight: test:sample has no field 'bytes'; its fields");
	assert_refused(NULL, "path", "only integers can be added up");
}

static const char *repeated(const char *part, int times, const char *end)
{
	static char text[2 * WHERE_MAX_LENGTH];
	char *at = text;

	while (times--)
		at = stpcpy(at, part);
	stpcpy(at, end);
	return text;
}

TEST(limits_are_exact)
{
	struct record record = {.u8 = 1};

	assert_true(holds(repeated("u16 || ", FIELD_MAX_TESTS - 1, "u8"), &record));
	assert_refused(repeated("u16 || ", FIELD_MAX_TESTS, "u8"), NULL, "32 comparisons");
	assert_true(holds(repeated("!", WHERE_MAX_NESTING, "u8"), &record));
	assert_refused(repeated("(", WHERE_MAX_NESTING + 1, "u8"), NULL, "nested deeper");
	assert_refused(repeated(" ", WHERE_MAX_LENGTH, "u8"), NULL, "4096 bytes");
	assert_refused(repeated("a", FIELD_MAX_STRING + 1, ""), NULL, "255 bytes");
	assert_refused(repeated("path == 'a string that takes up five words' || ", 26, "u8"), NULL,
		       "1024 bytes");
}

/* Writes a random expression, and works out its value directly. */
struct generator {
	uint64_t seed;
	struct record record;
	FILE *text;
};

/* Mostly at or next to the ends of some type's range. */
static uint64_t edge_value(uint64_t *seed)
{
	uint64_t edge = random_below(seed, 4) ? UINT64_C(1) << (8 * random_below(seed, 8) + 7) : 0;

	return random_below(seed, 8) ? edge + random_below(seed, 3) - 1 : random_next(seed);
}

static bool write_comparison(struct generator *generator, int order)
{
	static const char *const operators[] = {"==", "!=", "<", "<=", ">", ">="};
	const bool results[] = {order == 0, order != 0,	 (order < 0),
				order <= 0, (order > 0), order >= 0};
	size_t chosen = random_below(&generator->seed, ARRAY_SIZE(operators));

	fprintf(generator->text, " %s ", operators[chosen]);
	return results[chosen];
}

static void write_number(struct generator *generator, __int128 number)
{
	fprintf(generator->text, random_below(&generator->seed, 2) ? "%s%" PRIu64 : "%s%#" PRIx64,
		number < 0 ? "-" : "", (uint64_t)(number < 0 ? -number : number));
}

static bool write_integer_test(struct generator *generator)
{
	uint64_t mask = edge_value(&generator->seed), literal = edge_value(&generator->seed);
#define TYPED(field) \
	{ \
#field, generator->record.field, (__typeof__(generator->record.field))mask, \
			(__typeof__(generator->record.field))literal \
	}
	const struct {
		const char *name;
		__int128 value, mask, literal;
	} fields[] = {TYPED(s8),  TYPED(u8),  TYPED(s16), TYPED(u16),
		      TYPED(s32), TYPED(u32), TYPED(s64), TYPED(u64)},
	  *field = &fields[random_below(&generator->seed, ARRAY_SIZE(fields))];
	__int128 value = field->value;

	fputs(field->name, generator->text);
	if (!random_below(&generator->seed, 3)) {
		fputc('&', generator->text);
		write_number(generator, field->mask);
		value &= field->mask;
	}
	if (!random_below(&generator->seed, 5))
		return value != 0;

	bool result = write_comparison(generator, COMPARE(value, field->literal));

	write_number(generator, field->literal);
	return result;
}

static const char *random_word(uint64_t *seed)
{
	static const char *const words[] = {"", "a", "ab", "abcdefg", "abcdefgh", "abcdefghi", "b"};

	return words[random_below(seed, ARRAY_SIZE(words))];
}

static bool write_string_test(struct generator *generator)
{
	const char *word = random_word(&generator->seed);
	bool is_prefix = random_below(&generator->seed, 2);

	fprintf(generator->text, is_prefix ? "path ~ '%s*'" : "relative != \"%s\"", word);
	return is_prefix ? starts_with(generator->record.tail, word)
			 : !equals(generator->record.tail, word);
}

static bool write_expression(struct generator *generator, int depth)
{
	uint64_t shape = random_below(&generator->seed, 6);

	if (!depth)
		return shape ? write_integer_test(generator) : write_string_test(generator);
	fputs(shape < 2 ? "!(" : "(", generator->text);

	bool left = write_expression(generator, depth - 1);

	fputs(shape % 2 ? " && " : "||", generator->text);

	bool right = write_expression(generator, (int)random_below(&generator->seed, depth));

	fputc(')', generator->text);
	return (shape % 2 ? left && right : left || right) != (shape < 2);
}

TEST(compiled_programs_agree_with_direct_evaluation)
{
	struct generator generator = {.seed = 1};
	struct record *record = &generator.record;
	char where[WHERE_MAX_LENGTH];

	for (int round = 0; round < 3000; round++) {
		uint64_t *seed = &generator.seed;

		record->s8 = (int8_t)(record->u8 = (uint8_t)edge_value(seed));
		record->s16 = (int16_t)(record->u16 = (uint16_t)edge_value(seed));
		record->s32 = (int32_t)(record->u32 = (uint32_t)edge_value(seed));
		record->s64 = (int64_t)(record->u64 = edge_value(seed));
		set_strings(record, random_word(seed));
		generator.text = fmemopen(where, sizeof(where), "w");

		bool expected = write_expression(&generator, round % 6);

		fclose(generator.text);
		if (holds(where, record) != expected)
			fail_msg("round %d: %s", round, where);
	}
}

static void assert_spelt(const char *wanted, uint64_t number, const char *expected)
{
	AUTO(event_format_free)
	struct event_format *format = event_format_parse("test:sample", sample_format, &err);
	struct event_field field;
	char text[FIELD_TEXT_SIZE];

	assert_true(event_format_pick(format, wanted, &field, &err));
	field_spell(&field, (struct split_value){.number = number}, text);
	assert_string_equal(text, expected);
}

TEST(values_are_spelt_by_their_fields_type)
{
	assert_spelt("u32", 3, "NO_SOCKET");
	assert_spelt("u32", 7, "7");
	assert_spelt("u16", 0x13, "ZERO|0x3");
	assert_spelt("u16", 0, "none");
	assert_spelt("u16:u8", 0x13, "19");
	assert_spelt("s32", -2, "-2");
	assert_spelt("s32:errno", -2, "-ENOENT");
	assert_spelt("s32:errno", -512, "-ERESTARTSYS");
	assert_spelt("s32:errno", -4000, "-4000");
	assert_spelt("u64", UINT64_MAX, "18446744073709551615");
	assert_spelt("u64:pointer", 0, "NULL");
	assert_spelt("u64:pointer", -12, "-ENOMEM");
	assert_spelt("s64:syscall", SYS_openat, "openat");
	assert_spelt("s64:syscall", -1, "-1");
}

TEST(a_type_changes_what_is_read)
{
	struct record record = {.u64 = UINT64_C(0xdead) << 32 | (uint32_t)-ENOENT,
				.s64 = (intptr_t) "text",
				.s32 = SYS_read};

	assert_true(holds("u64:s32 == -ENOENT && u64:s8 < 0 && u64 != -ENOENT", &record));
	assert_true(holds("s64:string == text && s32:syscall == read", &record));
	is_32_bit_process = true;
	assert_true(holds("s32:syscall != read", &record));
	is_32_bit_process = false;
	assert_refused("s32:string == x", NULL, "does not point to a string");
	assert_refused("comm:u8 == 1", NULL, "cannot be read as u8");
}

RUN_TESTS(cmocka_unit_test(and_binds_tighter_than_or),
	  cmocka_unit_test(literals_mean_what_they_do_in_c),
	  cmocka_unit_test(printed_names_stand_for_their_values),
	  cmocka_unit_test(a_system_call_argument_has_its_declared_size_and_sign),
	  cmocka_unit_test(strings_of_every_kind_and_length_compare_exactly),
	  cmocka_unit_test(a_full_array_needs_no_nul),
	  cmocka_unit_test(an_unreadable_string_is_counted_and_a_null_pointer_is_not),
	  cmocka_unit_test(a_negative_weight_is_zero),
	  cmocka_unit_test(values_are_spelt_by_their_fields_type),
	  cmocka_unit_test(a_type_changes_what_is_read),
	  cmocka_unit_test(errors_name_the_place_and_the_way_out),
	  cmocka_unit_test(limits_are_exact),
	  cmocka_unit_test(compiled_programs_agree_with_direct_evaluation))
