#include "formats/stats.h"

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

bool stats_write(FILE *out, const struct profile *profile, struct error *err)
{
	const struct profile_accounts *accounts = &profile->accounts;

	fprintf(out, "{\n  \"seen\": %" PRIu64 ",\n  \"recorded\": %" PRIu64 ",\n  \"lost\": {",
		accounts->seen, accounts->recorded);
	VEC_FOR_EACH(loss, &accounts->losses) {
		fputs(loss == accounts->losses.items ? "" : ", ", out);
		if (!write_string(out, profile_string(profile, loss->reason)))
			return error_no_memory(err);
		fprintf(out, ": %" PRIu64, loss->events);
	}
	fprintf(out, "},\n  \"truncated\": %" PRIu64 ",\n  \"late_ticks\": %" PRIu64 ",\n",
		accounts->truncated, accounts->late_ticks);
	fprintf(out, "  \"unowned_drops\": %" PRIu64 ",\n", accounts->unowned_drops);
	fprintf(out, "  \"frames\": {\"total\": %" PRIu64 ", \"unknown\": %" PRIu64 "},\n",
		accounts->frames, accounts->unknown_frames);
	fprintf(out,
		"  \"unwinder\": {\"cached\": %" PRIu64 ", \"kernel\": %" PRIu64
		", \"mismatched\": %" PRIu64 "}\n}\n",
		accounts->unwound_cached, accounts->unwound_kernel, accounts->unwound_mismatched);
	return true;
}
