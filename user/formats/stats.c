#include "formats/stats.h"

#include "util/basics.h"
#include "util/text.h"

#include <inttypes.h>
#include <string.h>

/* A reason can come from a file. */
static bool write_string(FILE *out, const char *untrusted)
{
	AUTO_FREE char *text = strdup(untrusted);

	if (!text)
		return false;
	text_make_printable(text);
	fputc('"', out);
	for (const char *at = text; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		fputc(*at, out);
	}
	fputc('"', out);
	return true;
}

static bool write_losses(FILE *out, const struct profile *profile)
{
	fputs(",\n  \"lost\": {", out);
	VEC_FOR_EACH(loss, &profile->accounts.losses) {
		fputs(loss == profile->accounts.losses.items ? "" : ", ", out);
		if (!write_string(out, profile_string(profile, loss->reason)))
			return false;
		fprintf(out, ": %" PRIu64, loss->events);
	}
	fputc('}', out);
	return true;
}

bool stats_write(FILE *out, const struct profile *profile, struct error *err)
{
	const char *group = NULL;

	for (enum account account = 0; account < ACCOUNT_KINDS; account++) {
		const struct account_kind *kind = &account_kinds[account];

		if (!kind->key)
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
