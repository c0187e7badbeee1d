#include "formats/table_rows.h"

struct amount_text table_amount(const struct table_part *part, uint64_t value)
{
	return amount_short(value,
			    part->rendering->on_terminal ? part->rendering->named->unit : "");
}

void table_write_last_heading(const struct table_part *part)
{
	static const char *const headings[] = {[ROWS_FUNCTION] = "FUNCTION",
					       [ROWS_THREAD] = "THREAD",
					       [ROWS_MODULE] = "MODULE",
					       [ROWS_LINE] = "LINE",
					       [ROWS_OFFSET] = "OFFSET"};

	fprintf(part->out, "  %s\n", headings[part->rendering->rows]);
}

static void write_remarks(FILE *out, const struct named_frame *frame)
{
	if (frame->role == ROLE_LABEL && !frame->is_syscall)
		fputs("  (thread, no frames)", out);
	if (frame->role == ROLE_INLINED)
		fputs("  (inlined)", out);
	if (*frame->owner && frame->kind != CODE_CORE && frame->name[0] != '[')
		fprintf(out, "  [%s]", frame->owner);
}

void table_write_row_name(const struct table_part *part, const struct function_total *row)
{
	const struct named_frame *frame = &part->rendering->named->frames.items[row->frame];
	enum row_kind kind = part->rendering->rows;

	fprintf(part->out, "  %s", row_name(frame, kind));
	if (rows_are_frames(kind))
		write_remarks(part->out, frame);
	fputc('\n', part->out);
}

void table_write_omitted(FILE *out, size_t count, size_t shown)
{
	if (count > shown)
		fprintf(out, "... and %s more; -o FILE.txt lists them all\n",
			grouped(count - shown).text);
}
