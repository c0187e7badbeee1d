/* The value of an option: a quantity, a time, a list of CPUs, a label or a server's credentials. */
#include "fuzz.h"

#include "cli/options.h"
#include "collect/cpus.h"
#include "deliver/push/credentials.h"
#include "deliver/push/labels.h"
#include "profile/time_range.h"

static void check_time(const char *value)
{
	const struct unix_span recorded = {1767225600 * NS_PER_SECOND, 1767229200 * NS_PER_SECOND};
	struct time_range ranges[2] = {0};
	struct unix_span span;
	struct error err;

	if (!option_moment(&ranges[0].from, value, &err))
		return;
	ranges[1].to = ranges[0].from;
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		REQUIRE(!time_range_resolve(&ranges[i], recorded, &span, NULL, &err) ||
			span.from_ns < span.until_ns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	option_parser *const quantities[] = {option_positive, option_duration, option_size};
	AUTO_FREE char *text = fuzz_text(data, size);
	const char *value = text;
	struct credentials credentials;
	label_list labels = {0};
	id_list cpus = {0};
	struct error err;
	uint64_t number;

	for (size_t i = 0; i < ARRAY_SIZE(quantities); i++)
		REQUIRE(!quantities[i](&number, value, &err) || (number && number <= INT64_MAX));
	check_time(value);
	cpus_parse(value, &cpus, &err);
	VEC_FOR_EACH(cpu, &cpus)
		REQUIRE(*cpu >= 0);
	VEC_FREE(&cpus);
	labels_parse(&labels, &(string_list){&value, 1, 1}, &err);
	labels_clear(&labels);
	/* They go into a header. */
	REQUIRE(!credentials_parse(&credentials, value, "input", &err) ||
		(!strpbrk(credentials.text, "\r\n") && credentials_appear_in(&credentials, value)));
	return 0;
}
