/* The static flame graph. It has no script, so that bug trackers and mail readers show it. */
#include "formats/format.h"

#include "formats/flame/caption.h"
#include "formats/flame/palette.h"
#include "util/basics.h"
#include "util/text.h"

/* In pixels. */
#define IMAGE_WIDTH 1200
#define MARGIN 16
#define GRAPH_WIDTH (IMAGE_WIDTH - 2 * MARGIN)
#define ROW_HEIGHT 17
#define TEXT_BASELINE 12
#define TEXT_PADDING 3
#define BOX_GAP 0.6
#define NARROWEST_BOX 0.5
#define TITLE_BASELINE 32
#define LINE_HEIGHT 19
#define HEADING_HEIGHT 24
#define SWATCH_SIZE 11
#define SWATCH_GAP 5
#define LEGEND_GAP 16

/* An SVG cannot measure its text, so these are the widths of a letter in each font. */
#define FRAME_LETTER 6.65
#define NOTE_LETTER 6.9
#define TITLE_LETTER 10.5
#define FEWEST_LETTERS 3

#define NOTE_COLOUR 0x59636e
#define CAVEAT_COLOUR 0xa3410a

/* UTF-8 puts the scripts with double-width letters at and after this first byte. */
#define FIRST_WIDE_LEAD 0xe3

#define NO_FRAME UINT32_MAX

/* A run of neighbouring stacks that agree in their first `depth` frames. */
struct flame_box {
	size_t first_stack, end_stack;
	uint32_t depth; /* 0 for the box of the whole profile */
	uint64_t value, baseline;
	double left, width; /* as shares of the graph's width */
};

typedef VEC(struct flame_box) flame_boxes;

/* The graph of one measure. */
struct graph {
	struct named_profile part;
	flame_boxes boxes;
};

typedef VEC(struct graph) graph_list;

static double amount_before(uint64_t baseline, const struct named_profile *named)
{
	return (double)baseline * named->measures.list.items->baseline_scale;
}

static double width_of(const struct flame_box *box, const struct named_profile *named)
{
	double whole = (double)named->total + amount_before(named->baseline_total, named);

	return whole > 0 ? ((double)box->value + amount_before(box->baseline, named)) / whole : 0;
}

static uint32_t frame_at(const struct named_stack *stack, uint32_t index)
{
	return index < stack->depth ? stack->frames[index] : NO_FRAME;
}

/* The parent's stacks, from `first` on, that continue in the same way. */
static struct flame_box child_at(const struct flame_box *parent, size_t first, double left,
				 const struct named_profile *named)
{
	const struct named_stack *stacks = named->stacks.items;
	uint32_t frame = frame_at(&stacks[first], parent->depth);
	struct flame_box child = {first, first, parent->depth + 1, .left = left};

	while (child.end_stack < parent->end_stack &&
	       frame_at(&stacks[child.end_stack], parent->depth) == frame) {
		child.value = add_saturating(child.value, stacks[child.end_stack].value);
		child.baseline = add_saturating(child.baseline, stacks[child.end_stack].baseline);
		child.end_stack++;
	}
	child.width = width_of(&child, named);
	return child;
}

static bool add_children(flame_boxes *boxes, struct flame_box parent,
			 const struct named_profile *named, double least_width)
{
	double left = parent.left;

	for (size_t next = parent.first_stack; next < parent.end_stack;) {
		struct flame_box child = child_at(&parent, next, left, named);
		bool ends_at_parent = named->stacks.items[next].depth == parent.depth;

		next = child.end_stack;
		if (ends_at_parent)
			continue;
		if (child.width >= least_width && !VEC_PUSH(boxes, child))
			return false;
		left += child.width;
	}
	return true;
}

/*
 * Adds the boxes that are at least `least_width` wide, a row at a time from the root. In a
 * comparison a box is as wide as the mean of before and after, so that what is gone still shows.
 */
static bool flame_layout(flame_boxes *boxes, const struct named_profile *named, double least_width,
			 struct error *err)
{
	struct flame_box root = {
		.end_stack = named->stacks.count,
		.value = named->total,
		.baseline = named->baseline_total,
		.width = 1,
	};

	if (!VEC_PUSH(boxes, root))
		return error_no_memory(err);
	for (size_t i = 0; i < boxes->count; i++)
		if (!add_children(boxes, boxes->items[i], named, least_width))
			return error_no_memory(err);
	return true;
}

/* NULL for the box of the whole profile. */
static const struct named_frame *flame_box_frame(const struct flame_box *box,
						 const struct named_profile *named)
{
	if (!box->depth)
		return NULL;
	return &named->frames.items[named->stacks.items[box->first_stack].frames[box->depth - 1]];
}

static void write_escaped(FILE *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr("<>&\"", text[i]))
			fprintf(out, "&#%d;", text[i]);
		else
			putc_unlocked(text[i], out);
	}
}

static void write_text(FILE *out, const char *text)
{
	write_escaped(out, text, strlen(text));
}

/* The length in bytes of as many whole letters as fit. */
static size_t fitting_length(const char *text, size_t columns)
{
	size_t length = 0;

	for (size_t used = 0; text[length]; length++) {
		unsigned char byte = (unsigned char)text[length];
		bool continues = (byte & 0xc0) == 0x80;

		used += continues ? 0 : 1 + (byte >= FIRST_WIDE_LEAD);
		if (used > columns)
			break;
	}
	return length;
}

static void write_fitted(FILE *out, const char *text, size_t columns)
{
	bool is_cut = text[fitting_length(text, columns)] != '\0';

	write_escaped(out, text, fitting_length(text, columns - is_cut));
	fputs(is_cut ? "…" : "", out);
}

/* The length of as many whole words as fit on a line. */
static size_t line_length(const char *text)
{
	size_t length = fitting_length(text, (size_t)(GRAPH_WIDTH / NOTE_LETTER));
	const char *space = text[length] ? memrchr(text, ' ', length) : NULL;

	return space ? (size_t)(space - text) + 1 : length;
}

static int line_count(const char *text)
{
	int count = 0;

	for (; *text; text += line_length(text))
		count++;
	return count;
}

/* Writes below the line at `y`, and gives the place of its own last line. */
static int write_note(FILE *out, int y, uint32_t colour, const char *text)
{
	for (; *text; text += line_length(text)) {
		y += LINE_HEIGHT;
		fprintf(out, "<text x=\"%d\" y=\"%d\" fill=\"#%06x\">", MARGIN, y, colour);
		write_escaped(out, text, line_length(text));
		fputs("</text>\n", out);
	}
	return y;
}

static uint32_t accounts_colour(bool has_gaps)
{
	return has_gaps ? CAVEAT_COLOUR : NOTE_COLOUR;
}

/* Of `before`, only the accounts are shown. */
static void write_caption(FILE *out, const struct caption *caption, const struct caption *before)
{
	int y = TITLE_BASELINE;

	fprintf(out, "<text x=\"%d\" y=\"%d\" font-size=\"18\" font-weight=\"bold\">", MARGIN, y);
	write_fitted(out, caption->title, (size_t)(GRAPH_WIDTH / TITLE_LETTER));
	fputs("</text>\n", out);
	y = write_note(out, y, NOTE_COLOUR, caption->facts);
	y = write_note(out, y, accounts_colour(before->has_gaps), before->accounts);
	write_note(out, y, accounts_colour(caption->has_gaps), caption->accounts);
}

/* Gives the place of the next one. */
static double write_swatch(FILE *out, double x, int y, const struct flame_swatch *swatch)
{
	fprintf(out,
		"<rect x=\"%.0f\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>", x,
		y - SWATCH_SIZE + 1, SWATCH_SIZE, SWATCH_SIZE, swatch->colour);
	x += SWATCH_SIZE + SWATCH_GAP;
	fprintf(out, "<text x=\"%.0f\" y=\"%d\">%s</text>\n", x, y, swatch->label);
	return x + (double)strlen(swatch->label) * NOTE_LETTER + LEGEND_GAP;
}

static void write_class_legend(FILE *out, int y, const graph_list *graphs)
{
	bool is_drawn[FLAME_CLASS_COUNT] = {0};
	double x = MARGIN;

	VEC_FOR_EACH(graph, graphs)
		for (size_t i = 1; i < graph->boxes.count; i++)
			is_drawn[flame_class_of(
				flame_box_frame(&graph->boxes.items[i], &graph->part))] = true;
	for (size_t i = 0; i < FLAME_CLASS_COUNT; i++)
		if (is_drawn[i])
			x = write_swatch(out, x, y, &flame_classes[i]);
}

static void write_change_legend(FILE *out, int y, bool is_absolute)
{
	double x = MARGIN;

	for (size_t i = 0; i < FLAME_CHANGE_STEPS; i++)
		if (flame_changes[i].label)
			x = write_swatch(out, x, y, &flame_changes[i]);
	fprintf(out,
		"<text x=\"%d\" y=\"%d\" text-anchor=\"end\">"
		"Colours compare %s; width is the mean of before and after</text>\n",
		IMAGE_WIDTH - MARGIN, y, is_absolute ? "amounts" : "shares of each total");
}

static void write_tooltip(FILE *out, const struct flame_box *box, const char *name,
			  const struct named_profile *named)
{
	fputs("<title>", out);
	write_text(out, name);
	fputs(" (", out);
	write_text(out, amount_scaled(box->value, named->unit).text);
	fprintf(out, ", %.2f%%", percent_of(box->value, named->total));
	if (named->is_comparison)
		fprintf(out, "; before: %s, %.2f%%", amount_short(box->baseline, named->unit).text,
			percent_of(box->baseline, named->baseline_total));
	if (named->is_absolute && scaled_baseline(named, box->baseline) != box->baseline)
		fprintf(out, ", scaled to %s",
			amount_short(scaled_baseline(named, box->baseline), named->unit).text);
	fputs(")</title>", out);
}

static uint32_t colour_of(const struct flame_box *box, const struct named_profile *named)
{
	const struct named_frame *frame = flame_box_frame(box, named);

	if (named->is_comparison)
		return flame_change_colour(amount_before(box->baseline, named), (double)box->value);
	return frame ? flame_colour_of(frame) : flame_classes[FLAME_LABEL].colour;
}

static void write_box(FILE *out, const struct flame_box *box, int bottom,
		      const struct named_profile *named)
{
	const struct named_frame *frame = flame_box_frame(box, named);
	const char *name = frame ? frame->name : "all";
	double x = MARGIN + box->left * GRAPH_WIDTH, width = box->width * GRAPH_WIDTH;
	double letters = (width - 2 * TEXT_PADDING) / FRAME_LETTER;
	int y = bottom - (int)(box->depth + 1) * ROW_HEIGHT;

	fputs("<g>", out);
	write_tooltip(out, box, name, named);
	fprintf(out,
		"<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>",
		x, y, MAX(width - BOX_GAP, NARROWEST_BOX), ROW_HEIGHT - 1, colour_of(box, named));
	if (letters >= FEWEST_LETTERS) {
		fprintf(out, "<text x=\"%.1f\" y=\"%d\">", x + TEXT_PADDING, y + TEXT_BASELINE);
		write_fitted(out, name, (size_t)letters);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

static void write_opening(FILE *out, int height)
{
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		"viewBox=\"0 0 %d %d\" fill=\"#1c2026\" font-size=\"12\" "
		"font-family=\"Helvetica, Arial, sans-serif\">\n"
		"<rect width=\"100%%\" height=\"100%%\" rx=\"6\" fill=\"#fff\"/>\n",
		IMAGE_WIDTH, height, IMAGE_WIDTH, height);
}

static int graph_height(const struct graph *graph, bool has_heading)
{
	int rows = (int)graph->boxes.items[graph->boxes.count - 1].depth + 1;

	return MARGIN + (has_heading ? HEADING_HEIGHT : 0) + rows * ROW_HEIGHT;
}

static void write_graph(FILE *out, const struct graph *graph, int top, bool has_heading)
{
	const struct named_profile *part = &graph->part;
	char heading[MEASURE_NAME_SIZE + sizeof(": ") + sizeof(struct measure_text)] = "";

	if (has_heading) {
		TEXT_APPEND(heading, "", "%s: %s", part->measures.list.items->name,
			    caption_totals(part).text);
		fprintf(out, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\">", MARGIN,
			top + MARGIN + TEXT_BASELINE);
		write_fitted(out, heading, (size_t)(GRAPH_WIDTH / NOTE_LETTER));
		fputs("</text>\n", out);
	}
	fputs("<g font-family=\"Menlo, Consolas, monospace\" font-size=\"11\">\n", out);
	VEC_FOR_EACH(box, &graph->boxes)
		write_box(out, box, top + graph_height(graph, has_heading), part);
	fputs("</g>\n", out);
}

static struct caption caption_before(const struct profile *baseline)
{
	struct caption caption = {0};

	if (!baseline)
		return caption;

	struct description description = profile_describe(baseline);

	caption.has_gaps = description.has_gaps;
	if (*description.accounts)
		TEXT_APPEND(caption.accounts, "", "Before: %s", description.accounts);
	return caption;
}

static void write_image(FILE *out, const struct rendering *rendering, const graph_list *graphs)
{
	const struct named_profile *named = rendering->named;
	struct caption caption = caption_of(rendering->profile, named);
	struct caption before = caption_before(rendering->baseline);
	bool has_headings = named->measures.list.count > 1;
	int notes = line_count(caption.facts) + line_count(before.accounts) +
		    line_count(caption.accounts);
	int top = TITLE_BASELINE + notes * LINE_HEIGHT, legend = top + LINE_HEIGHT + SWATCH_GAP;

	VEC_FOR_EACH(graph, graphs)
		legend += graph_height(graph, has_headings);
	write_opening(out, legend + MARGIN);
	write_caption(out, &caption, &before);
	VEC_FOR_EACH(graph, graphs) {
		write_graph(out, graph, top, has_headings);
		top += graph_height(graph, has_headings);
	}
	fprintf(out, "<g fill=\"#%06x\">\n", NOTE_COLOUR);
	if (named->is_comparison)
		write_change_legend(out, legend, named->is_absolute);
	else
		write_class_legend(out, legend, graphs);
	fputs("</g>\n</svg>\n", out);
}

/* Events that do not add up have a graph each. Those that never occurred have none. */
static bool lay_out_graphs(graph_list *graphs, const struct named_profile *named, struct error *err)
{
	for (size_t i = 0; i < named->measures.list.count; i++) {
		if (!named->measures.list.items[i].stack_count && (i || named->stacks.count))
			continue;
		if (!VEC_PUSH(graphs, (struct graph){named_part(named, i)}))
			return error_no_memory(err);

		struct graph *graph = &graphs->items[graphs->count - 1];

		if (!flame_layout(&graph->boxes, &graph->part, NARROWEST_BOX / GRAPH_WIDTH, err))
			return false;
	}
	return true;
}

bool flame_svg_write(FILE *out, const struct rendering *rendering, struct error *err)
{
	AUTO_VEC graph_list graphs = {0};
	bool is_laid_out = lay_out_graphs(&graphs, rendering->named, err);

	if (is_laid_out)
		write_image(out, rendering, &graphs);
	VEC_FOR_EACH(graph, &graphs)
		VEC_FREE(&graph->boxes);
	return is_laid_out;
}
