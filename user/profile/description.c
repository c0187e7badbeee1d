#include "profile/description.h"

#include "profile/named.h"
#include "util/basics.h"
#include "util/text.h"

#define EVENTS_LISTED 4
#define TARGET_SHOWN 160

#define APPEND(line, ...) text_append(line, DESCRIPTION_SIZE, __VA_ARGS__)

static void list_event(const struct profile *profile, const struct profile_event *event,
		       struct name_list *list)
{
	bool is_timed = equals(profile_string(profile, event->period_unit), "nanoseconds");
	char text[DESCRIPTION_SIZE] = "";

	APPEND(text, "", "%s",
	       event->name ? profile_string(profile, event->name) : "folded stacks");
	if (event->name && event->period && is_timed)
		APPEND(text, " ", "at %.5g Hz", (double)NS_PER_SECOND / (double)event->period);
	else if (event->name && event->period > 1)
		APPEND(text, " ", "every %s", grouped(event->period).text);
	name_list_add(list, text);
}

static void add_options(char *options, const char *more)
{
	if (*more && !strstr(options, more))
		APPEND(options,
		       *more == '-' && !ends_with(options, PROFILE_MIXED_OPTIONS) ? " " : ", ",
		       "%s", more);
}

/* Every event's options end in those of --during, which are to be shown once. */
static const char *during_in(const struct profile *profile, const struct profile_event *event)
{
	const char *options = profile_string(profile, event->options);

	return strstr(options, "--during ") ?: options + strlen(options);
}

static void describe_options(const struct profile *profile, char *line)
{
	char options[DESCRIPTION_SIZE] = "";

	VEC_FOR_EACH(event, &profile->events) {
		const char *all = profile_string(profile, event->options);
		const char *during = during_in(profile, event);
		char own[DESCRIPTION_SIZE] = "";

		APPEND(own, "", "%.*s", (int)(during - all) - (*during && during > all), all);
		add_options(options, own);
	}
	VEC_FOR_EACH(event, &profile->events)
		add_options(options, during_in(profile, event));
	add_options(options, profile_string(profile, profile->origin.stack_options));
	if (*options)
		APPEND(line, ", ", "with %s", options);
}

static void describe_subject(const struct profile *profile, char *line)
{
	const struct profile_origin *origin = &profile->origin;
	struct name_list events = {.limit = EVENTS_LISTED};

	VEC_FOR_EACH(event, &profile->events)
		if (event->name || profile->events.count > 1)
			list_event(profile, event, &events);
	APPEND(line, "", "%s%s", name_list_finish(&events),
	       events.shown < events.count ? " events" : "");
	if (origin->target)
		APPEND(line, " on ", "%.*s", TARGET_SHOWN, profile_string(profile, origin->target));
	if (origin->duration_ns)
		APPEND(line, " for ", "%.2f s", (double)origin->duration_ns / NS_PER_SECOND);
	describe_options(profile, line);
}

static void describe_origin(const struct profile *profile, char *line)
{
	const struct profile_origin *origin = &profile->origin;
	time_t start = (time_t)(origin->start_unix_ns / NS_PER_SECOND);
	char date[64];
	struct tm utc;

	if (origin->host)
		APPEND(line, ", ", "%s", profile_string(profile, origin->host));
	if (origin->kernel_release)
		APPEND(line, ", ", "Linux %s", profile_string(profile, origin->kernel_release));
	if (start && gmtime_r(&start, &utc) && strftime(date, sizeof(date), "%F %T UTC", &utc))
		APPEND(line, ", ", "%s", date);
}

static bool has_doubts(const struct profile_accounts *accounts)
{
	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		if (account_kinds[account].is_doubt && accounts->counts[account])
			return true;
	return false;
}

static void describe_losses(const struct profile *profile, char *line)
{
	const char *separator = " (";

	if (!profile_lost_events(profile)) {
		APPEND(line, ", ", "%s",
		       has_doubts(&profile->accounts) ? "no loss counted" : "none lost");
		return;
	}
	APPEND(line, ", ", "%s lost", grouped(profile_lost_events(profile)).text);
	VEC_FOR_EACH(loss, &profile->accounts.losses) {
		if (!loss->events)
			continue;
		APPEND(line, separator, "%s: %s", profile_string(profile, loss->reason),
		       grouped(loss->events).text);
		separator = ", ";
	}
	APPEND(line, "", ")");
}

/* Appends one of an account's texts, with its blanks filled in. */
static void fill_in(const struct profile_accounts *accounts, enum account account, const char *text,
		    char *line)
{
	uint64_t count = accounts->counts[account];

	for (; *text; text++) {
		if (starts_with(text, "{n}"))
			APPEND(line, "", "%s", grouped(count).text);
		else if (starts_with(text, "{s}"))
			APPEND(line, "", "%s", count == 1 ? "" : "s");
		else if (starts_with(text, "{whole}"))
			APPEND(line, "", "%s",
			       grouped(accounts->counts[account_kinds[account].whole]).text);
		else
			APPEND(line, "", "%c", *text);
		if (*text == '{')
			text = strchr(text, '}');
	}
}

static bool is_gap(const struct profile_accounts *accounts, enum account account)
{
	return account_kinds[account].note && accounts->counts[account];
}

static void describe_accounts(const struct profile *profile, char *line)
{
	const struct profile_accounts *accounts = &profile->accounts;

	if (!accounts->seen && !has_doubts(accounts))
		return;
	APPEND(line, "", "%s event%s", grouped(accounts->seen).text,
	       accounts->seen == 1 ? "" : "s");
	describe_losses(profile, line);
	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		if (is_gap(accounts, account))
			fill_in(accounts, account, account_kinds[account].note, line);
}

static void describe_calls(const struct profile_accounts *accounts, char *line)
{
	if (!accounts->during_windows)
		return;
	if (!*line)
		APPEND(line, "", "no events");
	APPEND(line, "; ", "kept %s of %s call%s", grouped(accounts->during_kept).text,
	       grouped(accounts->during_calls).text, accounts->during_calls == 1 ? "" : "s");
	if (accounts->during_ns)
		APPEND(line, ", ", "%s of %s",
		       accounts->during_kept_ns ? duration_scaled(accounts->during_kept_ns).text
						: "0 s",
		       duration_scaled(accounts->during_ns).text);
	if (accounts->during_open)
		APPEND(line, " ", "(%s still open at the end)",
		       grouped(accounts->during_open).text);
}

static void describe_filtering(const struct profile *profile, char *line)
{
	if (!profile->accounts.filtered_weight)
		return;
	if (profile->accounts.filtered_unlike || !profile_has_one_measure(profile)) {
		APPEND(line, "; ", "filtered to some of its stacks");
		return;
	}

	const char *unit =
		profile->events.count ? profile_string(profile, profile->events.items->unit) : "";
	uint64_t kept = profile_weight(profile);
	uint64_t whole = add_saturating(kept, profile->accounts.filtered_weight);

	APPEND(line, "; ", "filtered to %.2f%% of the weight (%s of %s)", percent_of(kept, whole),
	       grouped(kept).text, grouped(whole).text);
	if (unit_kind_of(unit).scale != SCALE_PLAIN)
		APPEND(line, ", ", "or %s of %s", amount_short(kept, unit).text,
		       amount_short(whole, unit).text);
}

static void describe_times(const struct profile *profile, char *line)
{
	uint64_t longest_cell_ns = 0;
	bool lacks_durations = false;

	VEC_FOR_EACH(window, &profile->timeline.windows)
		longest_cell_ns = MAX(longest_cell_ns, window->cell_ns);
	VEC_FOR_EACH(event, &profile->events)
		lacks_durations |= event->lacks_durations;
	if (longest_cell_ns > TIMELINE_CELL_NS)
		APPEND(line, "; ", "the timeline's cells grew to %s, to save memory",
		       duration_scaled(longest_cell_ns).text);
	if (lacks_durations)
		APPEND(line, "; ", "no durations, which are not kept by time");
}

struct description profile_describe(const struct profile *profile)
{
	struct description description = {.has_gaps = profile_lost_events(profile)};

	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		description.has_gaps |= is_gap(&profile->accounts, account);
	describe_subject(profile, description.subject);
	describe_origin(profile, description.origin);
	describe_accounts(profile, description.accounts);
	describe_calls(&profile->accounts, description.accounts);
	describe_filtering(profile, description.accounts);
	describe_times(profile, description.accounts);
	for (size_t i = 0; i < profile_caution_count(profile); i++) {
		APPEND(description.accounts, "; ", "warning: %s",
		       profile_string(profile, profile->cautions[i]));
		description.has_gaps = true;
	}
	text_make_printable(description.subject);
	text_make_printable(description.origin);
	text_make_printable(description.accounts);
	return description;
}

static const char *advice_for(const char *reason)
{
	for (enum loss_reason known = 0; known < LOSS_REASONS; known++)
		if (equals(reason, loss_kinds[known].name))
			return loss_kinds[known].advice;
	return "see docs/troubleshooting.md";
}

void profile_warn_of_gaps(const struct profile *profile, const struct warnings *warnings)
{
	const struct profile_accounts *accounts = &profile->accounts;

	VEC_FOR_EACH(loss, &accounts->losses) {
		const char *reason = profile_string(profile, loss->reason);

		warnings_add(warnings, "lost %s of %s (%s): %s", grouped(loss->events).text,
			     amount_exact(accounts->seen, "events").text, reason,
			     advice_for(reason));
	}
	for (enum account account = 0; account < ACCOUNT_KINDS; account++) {
		const struct account_kind *kind = &account_kinds[account];
		uint64_t count = accounts->counts[account];
		char line[DESCRIPTION_SIZE] = "";

		if (!kind->warning || count < kind->warn_from ||
		    count * 100 <= accounts->seen * kind->warn_above_percent)
			continue;
		fill_in(accounts, account, kind->warning, line);
		warnings_add(warnings, "%s", line);
	}
}

/* The accounts have given the number of events, which is all that one counted event has. */
static void describe_totals(const struct profile *profile, char *line)
{
	AUTO_CLEAR(measures_clear) struct measures measures = {0};
	size_t count = measures_find(&measures, profile, NULL, (struct measuring){0})
			       ? measures.list.count
			       : 0;

	for (size_t i = 0; i < MIN(count, EVENTS_LISTED); i++) {
		const struct measure *measure = &measures.list.items[i];
		struct measure_text cpu = measure_cpu_time(measure);

		if (count > 1)
			APPEND(line, "; ", "%s: %s", measure->name, measure_total(measure).text);
		else if (*cpu.text)
			APPEND(line, "; ", "%s", cpu.text);
		else if (measure->total && !unit_kind_of(measure->unit).is_tally)
			APPEND(line, "; ", "%s in all", measure_total(measure).text);
	}
	if (count > EVENTS_LISTED)
		APPEND(line, "; ", "and %zu more", count - EVENTS_LISTED);
}

void profile_summarise_change(const struct profile *profile, const struct profile *baseline,
			      struct measuring how, const struct warnings *notes)
{
	AUTO_CLEAR(measures_clear) struct measures measures = {0};
	size_t count = measures_find(&measures, profile, baseline, how) ? measures.list.count : 0;

	for (size_t i = 0; i < MIN(count, EVENTS_LISTED); i++)
		warnings_add(notes, "%s%s%s", count > 1 ? measures.list.items[i].name : "",
			     count > 1 ? ": " : "",
			     measure_comparison(&measures.list.items[i]).text);
}

void profile_summarise(const struct profile *profile, const string_list *paths,
		       const struct warnings *notes)
{
	struct description description = profile_describe(profile);
	char written[DESCRIPTION_SIZE] = "";

	describe_totals(profile, description.accounts);
	VEC_FOR_EACH(path, paths)
		if (!equals(*path, "-"))
			APPEND(written, ", ", "%s%s", *written ? "" : "; wrote ", *path);
	warnings_add(notes, "%.1f s: %s%s",
		     (double)profile->origin.duration_ns / (double)NS_PER_SECOND,
		     *description.accounts ? description.accounts : "no events", written);
}
