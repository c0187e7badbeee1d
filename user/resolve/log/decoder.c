#include "resolve/log/decoder.h"

#include "arch/arch.h"
#include "resolve/log/plain_text.h"

#include <inttypes.h>

/* Below this, a number that is no frame may as well be a user's address, as on s390x. */
#define LOWEST_UNMARKED_ADDRESS (UINT64_C(1) << 63)

/* What there is to say of one place. Its source lines are in the witness's `lines`. */
struct finding {
	const struct log_place *place;
	struct kpr_symbol symbol; /* of a raw address */
	struct place_names names; /* of a function and offset */
};

/* x86 prints a frame that it cannot name as a bare number. */
static enum place_role role_of(const struct log_decoder *decoder, const struct log_line *line,
			       const struct log_place *place)
{
	if (place->role != PLACE_VALUE)
		return place->role;
	return decoder->is_in_trace && line->count == 1 && line->ends_in_place ? PLACE_FRAME
									       : PLACE_VALUE;
}

static bool is_return_address(const struct log_decoder *decoder, const struct log_place *place,
			      enum place_role role)
{
	/* The kernel has named it as the function's first byte, and so must we. */
	if (place->function.length && !place->offset)
		return false;
	if (role != PLACE_FRAME)
		return role == PLACE_RETURN;
	/* Most architectures repeat the instruction pointer in the trace. */
	if (strlen(decoder->last_exact) == place->text.length &&
	    starts_with(place->text.start, decoder->last_exact))
		return false;
	return place->is_guess || !decoder->follows_entry_code;
}

static bool is_placed(const struct witness *witness)
{
	return !witness->resolver->keeps_link_addresses || witness->boot.is_known;
}

/* On arm64, stacks and other data come to lie where a relocated kernel was linked for. */
static bool is_worth_naming(const struct log_decoder *decoder, const struct log_place *place,
			    enum place_role role)
{
	return role != PLACE_VALUE ||
	       (place->address >= LOWEST_UNMARKED_ADDRESS && is_placed(&decoder->witness));
}

static bool find_address(struct log_decoder *decoder, struct finding *finding, bool is_return,
			 struct error *err)
{
	const struct witness *witness = &decoder->witness;
	uint64_t address = finding->place->address - witness->boot.slide;
	unsigned int flags = is_return ? KPR_RETURN_ADDRESS : 0;

	if (!kpr_lookup(witness->resolver, address, flags, &finding->symbol) ||
	    (witness->boot.modules_moved && !equals(finding->symbol.owner, OWNER_KERNEL))) {
		finding->symbol.name = NULL;
		return true;
	}
	decoder->named_by_link_address |= !is_placed(witness);
	return !witness->lines || kernel_lines_of_address(witness->lines, address, flags, err);
}

static bool find_function(struct log_decoder *decoder, struct finding *finding, bool is_return,
			  struct error *err)
{
	struct kernel_lines *lines = decoder->witness.lines;
	const struct log_place *place = finding->place;
	struct place_names *names = &finding->names;

	if (!place_names_of(place, names) || !lines)
		return true;

	const struct owner_file *file =
		kernel_lines_file(lines, names->owner, names->build_id, err);

	return file && kernel_lines_of_offset(lines, file, names->function, place->size,
					      place->offset - is_return, err);
}

static void print_name(FILE *out, const char *before, const char *name)
{
	char text[sizeof(struct place_names)];

	snprintf(text, sizeof(text), "%s", name);
	text_make_printable(text);
	fprintf(out, "%s%s", before, text);
}

static void print_finding(const struct log_decoder *decoder, const struct log_line *line,
			  const struct finding *finding)
{
	const struct kernel_lines *lines = decoder->witness.lines;
	const struct log_place *place = finding->place;
	bool has_lines = lines && lines->frames.count;
	FILE *out = decoder->out;

	if (!finding->symbol.name && !has_lines)
		return;
	if (line->count > 1 || (finding->symbol.name && !line->ends_in_place))
		fprintf(out, "  %.*s =", (int)place->text.length, place->text.start);
	if (finding->symbol.name) {
		print_name(out, " ", finding->symbol.name);
		fprintf(out, "+0x%" PRIx64, finding->symbol.offset);
		if (!equals(finding->symbol.owner, OWNER_KERNEL)) {
			print_name(out, " [", finding->symbol.owner);
			fputc(']', out);
		}
	}
	if (has_lines) {
		fputs(" (", out);
		kernel_lines_print(lines, ", ", out);
		fputc(')', out);
	}
}

static void follow_trace(struct log_decoder *decoder, const struct finding *finding,
			 enum place_role role)
{
	const struct log_place *place = finding->place;
	const char *function =
		finding->symbol.name ? finding->symbol.name : finding->names.function;

	if (role == PLACE_EXACT)
		snprintf(decoder->last_exact, sizeof(decoder->last_exact), "%.*s",
			 (int)place->text.length, place->text.start);
	if (role != PLACE_VALUE && !place->is_guess)
		decoder->follows_entry_code =
			role == PLACE_FRAME && arch_function_roles(function) & ROLE_SAVES_PC;
}

static bool annotate(struct log_decoder *decoder, const struct log_line *line, struct error *err)
{
	bool has_frame = false;

	for (const struct log_place *place = line->places; place < line->places + line->count;
	     place++) {
		enum place_role role = role_of(decoder, line, place);
		struct finding finding = {place};

		if (!is_worth_naming(decoder, place, role))
			continue;
		if (decoder->witness.lines)
			decoder->witness.lines->frames.count = 0;
		if (!(place->function.length ? find_function : find_address)(
			    decoder, &finding, is_return_address(decoder, place, role), err))
			return false;
		print_finding(decoder, line, &finding);
		follow_trace(decoder, &finding, role);
		has_frame |= role == PLACE_FRAME;
	}
	decoder->is_in_trace = has_frame || line->introduces_frames;
	decoder->follows_entry_code &= has_frame;
	return true;
}

/* The result points into `plain`, and so lasts until the next line. */
static bool parse(struct log_decoder *decoder, const char *text, size_t length,
		  struct log_line *line, struct error *err)
{
	if (!VEC_RESERVE(&decoder->plain, length + 1))
		return error_no_memory(err);
	log_line_parse(decoder->plain.items, log_plain_text(text, length, decoder->plain.items),
		       line);
	return true;
}

/* Tabs stay. */
static void make_printable(char *text, size_t length)
{
	for (size_t at = 0; at < length;) {
		size_t run = strcspn(text + at, "\t");
		char after = text[at + run];

		text[at + run] = '\0';
		text_make_printable(text + at);
		text[at + run] = after;
		at += run + 1;
	}
}

static bool write_line(struct log_decoder *decoder, char *text, size_t length, struct error *err)
{
	struct log_line line;

	if (length) {
		if (!parse(decoder, text, length, &line, err))
			return false;
		if (decoder->is_terminal)
			make_printable(text, length);
		fwrite(text, 1, length, decoder->out);
		if (!annotate(decoder, &line, err))
			return false;
	}
	fputc('\n', decoder->out);
	return true;
}

bool log_decoder_flush(struct log_decoder *decoder, struct error *err)
{
	char *text = decoder->block.items;

	VEC_FOR_EACH(length, &decoder->lengths) {
		if (!write_line(decoder, text, *length, err))
			return false;
		text += *length + 1;
	}
	decoder->block.count = decoder->lengths.count = 0;
	return true;
}

bool log_decoder_add(struct log_decoder *decoder, const struct line *line, struct error *err)
{
	bool starts_boot = log_line_starts_boot(line->text, line->length);
	struct log_line parsed;

	if ((starts_boot || decoder->block.count > LOG_BLOCK_BYTES) &&
	    !log_decoder_flush(decoder, err))
		return false;
	if (starts_boot)
		decoder->witness.boot = (struct boot_layout){0};
	if (!parse(decoder, line->text, line->length, &parsed, err))
		return false;
	if (!witness_hear(&decoder->witness, &parsed, err))
		return error_prefix(err, "%s:%zu", decoder->name, line->number);
	if (!VEC_RESERVE(&decoder->block, decoder->block.count + line->length + 1) ||
	    !VEC_PUSH(&decoder->lengths, (uint32_t)line->length))
		return error_no_memory(err);
	memcpy(decoder->block.items + decoder->block.count, line->text, line->length + 1);
	decoder->block.count += line->length + 1;
	/* A panic's last words: what follows is of another boot, even if its start is missing. */
	if (parsed.has_offset) {
		if (!log_decoder_flush(decoder, err))
			return false;
		decoder->witness.boot = (struct boot_layout){0};
	}
	return true;
}

void log_decoder_clear(struct log_decoder *decoder)
{
	witness_clear(&decoder->witness);
	VEC_FREE(&decoder->block);
	VEC_FREE(&decoder->lengths);
	VEC_FREE(&decoder->plain);
}
