#include "collect/count_tables.h"
#include "unit.h"
#include "util/basics.h"

static size_t all_tables(size_t cpus, bool only_clock)
{
	return 2 * cpus * tables_default_size(cpus, only_clock);
}

TEST(up_to_48_cpus_share_24_mib)
{
	for (size_t cpus = 1; cpus <= 48; cpus++) {
		assert_in_range(all_tables(cpus, false), 8 * MIB, 24 * MIB);
		assert_in_range(all_tables(cpus, true), 2 * MIB, 24 * MIB);
	}
}

TEST(each_further_cpu_takes_half_a_mib)
{
	for (size_t cpus = 48; cpus <= 512; cpus++) {
		assert_int_equal(all_tables(cpus, false), cpus * MIB / 2);
		assert_int_equal(all_tables(cpus, true), cpus * MIB / 2);
	}
}

RUN_TESTS(cmocka_unit_test(up_to_48_cpus_share_24_mib),
	  cmocka_unit_test(each_further_cpu_takes_half_a_mib))
