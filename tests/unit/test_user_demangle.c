#include "unit.h"

#include "resolve/user/demangle.h"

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
}

TEST(rust_loses_its_hashes)
{
	assert_reads_as("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
			"core::ptr::drop_in_place<u8>");
	assert_reads_as("_RNvNtCs1234abcd_6kernel5print11call_printk",
			"kernel::print::call_printk");
}

TEST(other_names_stay)
{
	static const char *const names[] = {"", "main", "_R", "_Z", "_Zebra", "_Rb_tree", "i"};

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++)
		assert_reads_as(names[i], names[i]);
}

TEST(a_name_that_doubles_at_every_step_stays_mangled)
{
	char name[1024] = "_Z1fI1pIiiE";

	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		snprintf(name + strlen(name), sizeof(name) - strlen(name), "S0_IS%c_S%c_E", *digit,
			 *digit);
	snprintf(name + strlen(name), sizeof(name) - strlen(name), "Evv");
	assert_reads_as(name, name);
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
	  cmocka_unit_test(other_names_stay), cmocka_unit_test(an_empty_identifier_adds_nothing),
	  cmocka_unit_test(a_name_that_doubles_at_every_step_stays_mangled),
	  cmocka_unit_test(a_name_with_countless_lifetimes_stays_mangled))
