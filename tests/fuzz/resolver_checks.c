#include "fuzz.h"

static void check_lookup(const struct kpr_resolver *resolver, const struct kpr_segment *segment,
			 uint64_t address)
{
	struct kpr_symbol symbol;
	bool is_named = kpr_lookup(resolver, address, 0, &symbol);

	REQUIRE(symbol.owner && equals(symbol.owner, segment->owner));
	REQUIRE(is_named ? *symbol.name && symbol.offset <= address : !symbol.name);
}

void fuzz_resolver(struct kpr_options options)
{
	char error[KPR_ERROR_SIZE] = "";
	const struct kpr_segment *segment;
	struct kpr_symbol symbol;
	uint64_t covered = 0;

	options.size = sizeof(options);

	struct kpr_resolver *resolver = kpr_open(&options, error, sizeof(error));

	REQUIRE(resolver || *error);
	for (size_t i = 0; resolver && (segment = kpr_segment_at(resolver, i)); i++) {
		REQUIRE(covered <= segment->start && segment->start < segment->end);
		/* A gap has no name. */
		REQUIRE(covered == segment->start || !kpr_lookup(resolver, covered, 0, &symbol));
		check_lookup(resolver, segment, segment->start);
		check_lookup(resolver, segment,
			     segment->start + (segment->end - segment->start) / 2);
		check_lookup(resolver, segment, segment->end - 1);
		covered = segment->end;
	}
	kpr_close(resolver);
}
