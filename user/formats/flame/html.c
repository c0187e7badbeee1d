/* The interactive flame graph: the fixed page from page/, then the data for page/profile.js. */
#include "formats/format.h"

#include "formats/flame/caption.h"
#include "formats/flame/palette.h"
#include "formats/json.h"
#include "profile/functions.h"
#include "util/basics.h"

#include <inttypes.h>

/* Numbers are written five bits a letter, lowest first, in the letters '?' to '~': never markup. */
#define DIGIT_BITS 5
#define DIGIT_BASE (1U << DIGIT_BITS)
#define FIRST_DIGIT '?'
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

static void write_caption(FILE *out, const struct caption *caption)
{
	write_member(out, "title", caption->title);
	write_member(out, "facts", caption->facts);
	write_member(out, "accounts", caption->accounts);
	fprintf(out, "\"hasGaps\":%s,\n", caption->has_gaps ? "true" : "false");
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

/* By frame: its hits, then each figure in nanoseconds. */
static void write_durations(FILE *out, const struct durations *by_frame, size_t count)
{
	fputs("\"durations\":[", out);
	for (size_t i = 0; by_frame && i < count; i++) {
		struct duration_summary summary = durations_summarise(&by_frame[i]);

		fprintf(out, "%s[%" PRIu64, i ? "," : "", summary.hits);
		for (enum duration_figure figure = 0; figure < DURATION_FIGURES; figure++)
			fprintf(out, ",%" PRIu64, summary.ns[figure]);
		fputc(']', out);
	}
	fputs("],\n", out);
}

static void write_description(FILE *out, const struct profile *profile,
			      const struct named_profile *named, const struct durations *by_frame)
{
	struct caption caption = caption_of(profile, named);
	size_t stack_frames = 0;

	VEC_FOR_EACH(stack, &named->stacks)
		stack_frames += stack->depth;

	fputs("<script type=\"application/json\" id=\"description\">{\n", out);
	write_caption(out, &caption);
	write_member(out, "unit", named->unit);
	fprintf(out,
		"\"isComparison\":%s,\"stackCount\":%zu,\"stackFrames\":%zu,\"labelClass\":%d,\n",
		named->is_comparison ? "true" : "false", named->stacks.count, stack_frames,
		FLAME_LABEL);
	write_swatches(out, "classes", flame_classes, FLAME_CLASS_COUNT);
	write_swatches(out, "changes", flame_changes, FLAME_CHANGE_STEPS);
	write_durations(out, by_frame, named->frames.count);
	write_frames(out, named);
	fputs("}</script>\n", out);
}

static void write_number(FILE *out, uint64_t number)
{
	for (; number >= DIGIT_BASE; number >>= DIGIT_BITS)
		putc_unlocked((int)(FIRST_DIGIT + DIGIT_BASE + number % DIGIT_BASE), out);
	putc_unlocked((int)(FIRST_DIGIT + number), out);
}

static uint32_t shared_depth(const struct named_stack *a, const struct named_stack *b)
{
	uint32_t depth = 0;

	while (depth < MIN(a->depth, b->depth) && a->frames[depth] == b->frames[depth])
		depth++;
	return depth;
}

/* Each stack: the frames kept from the one before, the number added, those, and its weights. */
static void write_stacks(FILE *out, const struct named_profile *named)
{
	fputs("<script type=\"text/plain\" id=\"stacks\">", out);
	VEC_FOR_EACH(stack, &named->stacks) {
		uint32_t kept = stack == named->stacks.items ? 0 : shared_depth(stack - 1, stack);

		write_number(out, kept);
		write_number(out, stack->depth - kept);
		for (uint32_t i = kept; i < stack->depth; i++)
			write_number(out, stack->frames[i]);
		write_number(out, stack->value);
		if (named->is_comparison)
			write_number(out, stack->baseline);
	}
	fputs("</script>\n", out);
}

bool flame_html_write(FILE *out, const struct rendering *rendering, struct error *err)
{
	const struct named_profile *named = rendering->named;
	struct durations *by_frame = named->durations ? functions_durations(named) : NULL;

	if (named->durations && !by_frame)
		return error_no_memory(err);
	fwrite(page, 1, sizeof(page), out);
	write_description(out, rendering->profile, named, by_frame);
	durations_free(by_frame, named->frames.count);
	write_stacks(out, named);
	fputs("</body>\n</html>\n", out);
	return true;
}
