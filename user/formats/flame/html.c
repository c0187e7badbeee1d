/* The interactive flame graph: the fixed page from page/, then the data for page/recording.js. */
#include "formats/format.h"

#include "formats/flame/caption.h"
#include "formats/flame/letters.h"
#include "formats/flame/page_timeline.h"
#include "formats/flame/palette.h"
#include "formats/json.h"
#include "profile/functions.h"
#include "profile/stack_owner.h"
#include "util/basics.h"

#include <inttypes.h>

/* Escaped, so that no string can end the element around it. */
#define MARKUP "\"\\<>&"

static const unsigned char page[] = {
#include "flame_page.inc"
};

static void write_member(FILE *out, const char *key, const char *text)
{
	fprintf(out, "\"%s\":", key);
	json_write_string(out, text, MARKUP);
	fputs(",\n", out);
}

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

static void write_accounts(FILE *out, const char *side, const struct profile *profile)
{
	struct description description = profile_describe(profile);

	fputc('{', out);
	write_member(out, "side", side);
	write_member(out, "text", description.accounts);
	fprintf(out, "\"hasGaps\":%s}", json_bool(description.has_gaps));
}

static void write_caption(FILE *out, const struct rendering *rendering)
{
	write_member(out, "title", caption_of(rendering->profile, rendering->named).title);
	write_member(out, "origin", profile_describe(rendering->profile).origin);
	fputs("\"accounts\":[", out);
	if (rendering->baseline) {
		write_accounts(out, "Before: ", rendering->baseline);
		fputc(',', out);
	}
	write_accounts(out, rendering->baseline ? "After: " : "", rendering->profile);
	fputs("],\n", out);
}

static void write_swatches(FILE *out, const char *key, const struct flame_swatch *swatches,
			   size_t count)
{
	fprintf(out, "\"%s\":[", key);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s{\"label\":\"%s\",\"colour\":\"#%06x\"}", i ? "," : "",
			swatches[i].label ? swatches[i].label : "", swatches[i].colour);
	fputs("],\n", out);
}

static void write_frames(FILE *out, const struct named_profile *named)
{
	fputs("\"frames\":[", out);
	VEC_FOR_EACH(frame, &named->frames) {
		fputs(frame == named->frames.items ? "[" : ",\n[", out);
		json_write_string(out, frame->name, MARKUP);
		putc_unlocked(',', out);
		json_write_string(out, frame->owner, MARKUP);
		fprintf(out, ",%d,\"#%06x\"]", flame_class_of(frame), flame_colour_of(frame));
	}
	fputs("]", out);
}

/* For each frame that has hits: those, then each figure in nanoseconds. */
static bool write_durations(FILE *out, const struct named_profile *part)
{
	bool is_timed = part->durations && part->stacks.count;
	struct durations *by_frame = is_timed ? functions_durations(part) : NULL;
	const char *separator = "";

	fputs("\"durations\":{", out);
	for (size_t i = 0; by_frame && i < part->frames.count; i++) {
		struct duration_summary summary = durations_summarise(&by_frame[i]);

		if (!summary.hits)
			continue;
		fprintf(out, "%s\"%zu\":[%" PRIu64, separator, i, summary.hits);
		for (enum duration_figure figure = 0; figure < DURATION_FIGURES; figure++)
			fprintf(out, ",%" PRIu64, summary.ns[figure]);
		fputc(']', out);
		separator = ",";
	}
	fputc('}', out);
	if (is_timed && !by_frame)
		return false;
	durations_free(by_frame, part->frames.count);
	return true;
}

static void write_unit(FILE *out, const char *unit)
{
	static const char *const scales[] = {
		[SCALE_PLAIN] = "plain", [SCALE_TIME] = "time", [SCALE_BYTES] = "bytes"};
	struct unit_kind kind = unit_kind_of(unit);

	fputs("\"unit\":{", out);
	write_member(out, "scale", scales[kind.scale]);
	write_member(out, "one", kind.one);
	write_member(out, "many", kind.many);
	fprintf(out, "\"ns\":%" PRIu64 "},", kind.ns);
}

static bool write_measures(FILE *out, const struct named_profile *named)
{
	fputs("\"measures\":[", out);
	for (size_t i = 0; i < named->measures.list.count; i++) {
		const struct measure *measure = &named->measures.list.items[i];
		struct named_profile part = named_part(named, i);

		fputs(i ? ",{" : "{", out);
		write_member(out, "name", measure->name);
		write_unit(out, measure->unit);
		fprintf(out, "\"cpuNs\":%" PRIu64 ",\"baselineCpuNs\":%" PRIu64 ",",
			measure->cpu_ns, measure->baseline_cpu_ns);
		fprintf(out, "\"durationNs\":%" PRIu64 ",\"baselineDurationNs\":%" PRIu64 ",",
			measure->duration_ns, measure->baseline_duration_ns);
		fprintf(out, "\"firstStack\":%zu,\"endStack\":%zu,", measure->first_stack,
			measure->first_stack + measure->stack_count);
		if (!write_durations(out, &part))
			return false;
		fputc('}', out);
	}
	fputs("],\n", out);
	return true;
}

static void write_timeline(FILE *out, const struct page_timeline *timeline)
{
	const struct time_grid *grid = &timeline->fine;

	if (!timeline->run_count) {
		fputs("\"timeline\":null,\n", out);
		return;
	}
	fprintf(out, "\"timeline\":{\"startUnixMs\":%" PRIu64 ",\"cellCount\":%" PRIu64 ",",
		(uint64_t)(grid->start_unix_ns / NS_PER_MS), time_grid_slots(grid));
	fprintf(out, "\"cellMs\":%" PRIu64 ",\"finestMs\":%" PRIu64 ",",
		(uint64_t)(grid->slot_ns / NS_PER_MS), (uint64_t)(grid->finest_ns / NS_PER_MS));
	fprintf(out, "\"coarseCells\":%" PRIu64 ",", timeline->coarse.slot_ns / grid->slot_ns);
	fprintf(out, "\"runCount\":%zu,\"hasWholeWindows\":%s},\n", timeline->run_count,
		json_bool(grid->has_whole_windows));
}

static bool write_description(FILE *out, const struct rendering *rendering,
			      const struct page_timeline *timeline)
{
	const struct named_profile *named = rendering->named;
	size_t stack_frames = 0;

	VEC_FOR_EACH(stack, &named->stacks)
		stack_frames += stack->depth;

	fputs("<script type=\"application/json\" id=\"description\">{\n", out);
	write_caption(out, rendering);
	fprintf(out, "\"isComparison\":%s,\"isAbsolute\":%s,", json_bool(named->is_comparison),
		json_bool(named->is_absolute));
	fprintf(out, "\"stackCount\":%zu,\"stackFrames\":%zu,\"labelClass\":%d,\n",
		named->stacks.count, stack_frames, FLAME_LABEL);
	write_swatches(out, "classes", flame_classes, FLAME_CLASS_COUNT);
	write_swatches(out, "changes", flame_changes, FLAME_CHANGE_STEPS);
	write_timeline(out, timeline);
	if (!write_measures(out, named))
		return false;
	write_frames(out, named);
	fputs("}</script>\n", out);
	return true;
}

static uint32_t shared_depth(const struct named_stack *a, const struct named_stack *b)
{
	uint32_t depth = 0;

	while (depth < MIN(a->depth, b->depth) && a->frames[depth] == b->frames[depth])
		depth++;
	return depth;
}

/* Where the reader chooses an event, it is no frame: a search for its name would match all. */
static bool starts_with_choice(const struct named_profile *named, const struct named_profile *part)
{
	const struct named_stack *stacks = part->stacks.items;

	return named->measures.list.count > 1 && part->stacks.count &&
	       stacks[0].frames[0] == stacks[part->stacks.count - 1].frames[0];
}

/* How many frames follow the one whose own weight the stack is. */
static uint32_t frames_past_own(const struct named_profile *part, const struct named_stack *stack,
				uint32_t first_frame)
{
	uint32_t own = stack_owner(part, stack), place = stack->depth - 1;

	while (place > first_frame && stack->frames[place] != own)
		place--;
	return stack->depth - 1 - place;
}

/*
 * Each stack: the frames kept from the one before, the number added, and those; its thread, the
 * number of frames past its own, doubled and plus 1 if tables rank it by its first; its weights.
 */
static void write_stacks(FILE *out, const struct named_profile *part, uint32_t first_frame)
{
	VEC_FOR_EACH(stack, &part->stacks) {
		uint32_t kept =
			stack == part->stacks.items ? first_frame : shared_depth(stack - 1, stack);
		bool is_ranked_by_first =
			stack_owner_or_syscall(part, stack) == stack->frames[first_frame];

		write_letters(out, kept - first_frame);
		write_letters(out, stack->depth - kept);
		for (uint32_t i = kept; i < stack->depth; i++)
			write_letters(out, stack->frames[i]);
		write_letters(out, stack_thread(part, stack));
		write_letters(out,
			      2 * frames_past_own(part, stack, first_frame) + is_ranked_by_first);
		write_letters(out, stack->value);
		if (part->is_comparison)
			write_letters(out, stack->baseline);
	}
}

bool flame_html_write(FILE *out, const struct rendering *rendering, struct error *err)
{
	const struct named_profile *named = rendering->named;
	AUTO(page_timeline_free) struct page_timeline *timeline = page_timeline_new(rendering);

	if (!timeline)
		return error_no_memory(err);
	fwrite(page, 1, sizeof(page), out);
	if (!write_description(out, rendering, timeline))
		return error_no_memory(err);
	fputs("<script type=\"text/plain\" id=\"stacks\">", out);
	for (size_t i = 0; i < named->measures.list.count; i++) {
		struct named_profile part = named_part(named, i);

		write_stacks(out, &part, starts_with_choice(named, &part));
	}
	page_timeline_write(out, timeline);
	fputs("</script>\n</body>\n</html>\n", out);
	return true;
}
