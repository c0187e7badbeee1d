#include "unit.h"

#include "resolve/elf/demangle.h"

#include <stdio.h>

static void assert_reads_as(const char *symbol, const char *expected)
{
	char buffer[DEMANGLED_SIZE];

	assert_string_equal(demangle(symbol, buffer), expected);
}

TEST(cpp_loses_its_parameters)
{
	assert_reads_as("_ZNK8geometry6CircleIlE4rollEl", "geometry::Circle<long>::roll");
	assert_reads_as("_ZN1a1bEv.cold", "a::b");
	assert_reads_as("_Znwm", "operator new");
	assert_reads_as(
		"_ZN9inspector3getEP1aS0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_S0_"
		"S0_S0_S0_S0_S0_S0_S0_S0_",
		"inspector::get");
}

TEST(rust_loses_its_hashes)
{
	assert_reads_as("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
			"core::ptr::drop_in_place<u8>");
	assert_reads_as("_RNvNtCs1234abcd_6kernel5print11call_printk",
			"kernel::print::call_printk");
}

TEST(rust_reads_as_in_its_own_backtraces)
{
	assert_reads_as("_RNvMCs1_3mirNtB2_3CFG11push_assign", "<mir::CFG>::push_assign");
	assert_reads_as("_RNvCs1_4core5write.cold", "core::write.cold");
	assert_reads_as("_ZN4core5write17h0123456789abcdefE.llvm.123", "core::write");
	assert_reads_as("_ZN1a32_$LT$gr$uf6$$udf$e..b$u4e16$$GT$17h0123456789abcdefE",
			"a::<gr\u00f6\u00dfe::b\u4e16>");
	assert_reads_as("_RINvC1a1fKnn8000000000000000f_Ko123456789abcdef01_E",
			"a::f::<-0x8000000000000000f, 0x123456789abcdef01>");
}

TEST(a_stub_reads_as_its_target)
{
	assert_reads_as("_Znwm@plt", "operator new@plt");
	assert_reads_as("read@plt", "read@plt");
}

TEST(other_names_stay)
{
	static const char *const names[] = {"", "main", "_R", "_Z", "_Zebra", "_Rb_tree", "i"};

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++)
		assert_reads_as(names[i], names[i]);
}

/* Template arguments, each of which is `template` of the one before, twice. */
static void assert_doubling_stays_mangled(const char *head, const char *template, const char *ids,
					  const char *tail)
{
	char name[1024];
	size_t length = (size_t)snprintf(name, sizeof(name), "%s", head);

	for (; *ids; ids++)
		length += (size_t)snprintf(name + length, sizeof(name) - length, "%sIS%c_S%c_E",
					   template, *ids, *ids);
	snprintf(name + length, sizeof(name) - length, "%s", tail);
	assert_reads_as(name, name);
}

TEST(a_name_that_doubles_at_every_step_stays_mangled)
{
	const char *ids = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	assert_doubling_stays_mangled("_Z1fI1pIiiE", "S0_", ids, "Evv");
	assert_doubling_stays_mangled("_Z1fIDp1qI1pIiiE", "S1_", ids + 1, "EEvv");
}

TEST(a_name_with_countless_lifetimes_stays_mangled)
{
	const char *name = "_RNvC1a1bINvC1a1cFGzzzzzzzzz_EuE";

	assert_reads_as(name, name);
}

TEST(an_empty_identifier_adds_nothing)
{
	assert_reads_as("_RNvC0_4work", "::work");
}

RUN_TESTS(cmocka_unit_test(cpp_loses_its_parameters), cmocka_unit_test(rust_loses_its_hashes),
	  cmocka_unit_test(rust_reads_as_in_its_own_backtraces),
	  cmocka_unit_test(a_stub_reads_as_its_target), cmocka_unit_test(other_names_stay),
	  cmocka_unit_test(an_empty_identifier_adds_nothing),
	  cmocka_unit_test(a_name_that_doubles_at_every_step_stays_mangled),
	  cmocka_unit_test(a_name_with_countless_lifetimes_stays_mangled))
