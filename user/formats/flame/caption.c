#include "formats/flame/caption.h"

#include "util/text.h"

struct measure_text caption_totals(const struct named_profile *part)
{
	const struct measure *measure = part->measures.list.items;
	struct measure_text totals = {""};

	if (!part->is_comparison)
		return measure_total(measure);
	TEXT_APPEND(totals.text, "", "%s → %s · %s",
		    amount_short(measure->baseline_total, measure->unit).text,
		    amount_scaled(measure->total, measure->unit).text,
		    measure_change(measure).text);
	if (part->is_absolute)
		TEXT_APPEND(totals.text, " · ", "amounts, %s", measure_scale_note(measure).text);
	return totals;
}

struct caption caption_of(const struct profile *profile, const struct named_profile *named)
{
	struct description description = profile_describe(profile);
	struct caption caption = {.has_gaps = description.has_gaps};
	bool compares = named->is_comparison;

	if (*description.subject)
		snprintf(caption.title, sizeof(caption.title), "%s%s", compares ? "Change in " : "",
			 description.subject);
	else
		snprintf(caption.title, sizeof(caption.title), "%s",
			 compares ? "Before and after" : "Flame graph");
	if (named->measures.list.count == 1)
		TEXT_APPEND(caption.facts, "", "%s", caption_totals(named).text);
	if (*description.origin)
		TEXT_APPEND(caption.facts, " · ", "%s", description.origin);
	/* Cutting it may have split a letter. */
	text_make_printable(caption.facts);
	if (*description.accounts)
		snprintf(caption.accounts, sizeof(caption.accounts), "%s%s",
			 compares ? "After: " : "", description.accounts);
	return caption;
}
