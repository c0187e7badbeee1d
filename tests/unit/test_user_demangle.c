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
	  cmocka_unit_test(other_names_stay), cmocka_unit_test(an_empty_identifier_adds_nothing),
	  cmocka_unit_test(a_name_that_doubles_at_every_step_stays_mangled),
	  cmocka_unit_test(a_name_with_countless_lifetimes_stays_mangled))
