/* A profile's accounts, as JSON. */
#include "formats/format.h"

#include "formats/json.h"
#include "util/text.h"

#include <inttypes.h>

static bool write_losses(FILE *out, const struct profile *profile)
{
	fputs(",\n  \"lost\": {", out);
	VEC_FOR_EACH(loss, &profile->accounts.losses) {
		AUTO_FREE char *reason = strdup(profile_string(profile, loss->reason));

		if (!reason)
			return false;
		/* It can come from a file. */
		text_make_printable(reason);
		fputs(loss == profile->accounts.losses.items ? "" : ", ", out);
		json_write_string(out, reason, "");
		fprintf(out, ": %" PRIu64, loss->events);
	}
	fputc('}', out);
	return true;
}

bool stats_write(FILE *out, const struct rendering *rendering, struct error *err)
{
	const struct profile *profile = rendering->profile;
	const char *group = NULL;

	for (enum account account = 0; account < ACCOUNT_KINDS; account++) {
		const struct account_kind *kind = &account_kinds[account];

		if (!kind->key ||
		    ((kind->is_doubt || kind->is_rare) && !profile->accounts.counts[account]) ||
		    (kind->needs && !profile->accounts.counts[kind->needs]))
			continue;
		if (group && kind->group && equals(group, kind->group)) {
			fputs(", ", out);
		} else {
			fprintf(out, "%s%s\n  ", group ? "}" : "", account ? "," : "{");
			if ((group = kind->group))
				fprintf(out, "\"%s\": {", group);
		}
		fprintf(out, "\"%s\": %llu", kind->key, profile->accounts.counts[account]);
		if (account == ACCOUNT_recorded && !write_losses(out, profile))
			return error_no_memory(err);
	}
	fputs(group ? "}\n}\n" : "\n}\n", out);
	return true;
}
