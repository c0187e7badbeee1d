#include "formats/flame/caption.h"

#include "util/text.h"

struct caption caption_of(const struct profile *profile, const struct named_profile *named)
{
	struct description description = profile_describe(profile);
	struct caption caption = {.has_gaps = description.has_gaps};
	bool compares = named->is_comparison;
	char before[sizeof(struct grouped_number) + sizeof(" → ")] = "";

	if (*description.subject)
		snprintf(caption.title, sizeof(caption.title), "%s%s", compares ? "Change in " : "",
			 description.subject);
	else
		snprintf(caption.title, sizeof(caption.title), "%s",
			 compares ? "Before and after" : "Flame graph");
	if (compares)
		snprintf(before, sizeof(before), "%s → ", grouped(named->baseline_total).text);
	snprintf(caption.facts, sizeof(caption.facts), "%s%s %s%s%s", before,
		 grouped(named->total).text, named->unit, *description.origin ? " · " : "",
		 description.origin);
	/* Cutting it may have split a letter. */
	text_make_printable(caption.facts);
	if (*description.accounts)
		snprintf(caption.accounts, sizeof(caption.accounts), "%s%s",
			 compares ? "After: " : "", description.accounts);
	return caption;
}
