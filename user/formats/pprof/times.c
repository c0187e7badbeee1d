#include "formats/pprof/times.h"

#include "formats/pprof/header_writer.h"

/* A century. No sum or multiple of such times overflows. */
#define LONGEST_NS (NS_PER_SECOND * 60 * 60 * 24 * 366 * 100)

static bool put_window(struct encoder *encoder, const struct time_window *window, bool is_only)
{
	const struct profile_accounts *accounts = &window->accounts;
	AUTO_FREE Pprof__Loss *losses = calloc(accounts->losses.count + 1, sizeof(*losses));
	AUTO_FREE Pprof__Loss **list = calloc(accounts->losses.count + 1, sizeof(void *));
	Pprof__Recording recording = PPROF__RECORDING__INIT;
	Pprof__Window message = PPROF__WINDOW__INIT;

	if (!losses || !list)
		return false;
	pprof_describe_accounts(accounts, &recording, losses, list);
	message.time_nanos = window->start_unix_ns;
	message.duration_nanos = window->duration_ns;
	message.cell_nanos = window->cell_ns;
	message.lead_nanos = window->lead_ns;
	message.early_nanos = window->early_ns;
	message.accounts = is_only ? NULL : &recording;
	ENCODER_PUT(encoder, window, &message);
	return true;
}

bool pprof_put_windows(struct encoder *encoder, const struct profile *profile)
{
	const struct timeline *timeline = &profile->timeline;
	Pprof__Profile piece = PPROF__PROFILE__INIT;

	VEC_FOR_EACH(window, &timeline->windows)
		if (!put_window(encoder, window, timeline->windows.count == 1))
			return false;
	piece.left_out_cells =
		(ProtobufCBinaryData){timeline->left_out.size, timeline->left_out.bytes};
	piece.lacks_times = timeline->is_forgotten;
	encoder_put(encoder, &piece);
	return true;
}

static bool read_accounts(struct decoder *decoder, const Pprof__Recording *recording,
			  struct profile_accounts *accounts)
{
	if (recording->n_loss > READER_LOSS_REASONS)
		return decoder_damaged(decoder, "a window has too many reasons for losses");
#define LOAD(name, ...) accounts->name = recording->name;
	ACCOUNTS(LOAD, LOAD, LOAD);
#undef LOAD
	for (size_t i = 0; i < recording->n_loss; i++) {
		struct profile_loss loss = {decoder_string(decoder, recording->loss[i]->reason),
					    recording->loss[i]->events};

		if (!VEC_PUSH(&accounts->losses, loss))
			return decoder_no_memory(decoder);
	}
	return true;
}

static bool read_window(struct decoder *decoder, const Pprof__Window *stored)
{
	struct timeline *timeline = &decoder->profile->timeline;
	struct time_window window = {stored->time_nanos, stored->duration_nanos, stored->cell_nanos,
				     stored->lead_nanos, stored->early_nanos};

	if (window.start_unix_ns > INT64_MAX || window.duration_ns > INT64_MAX ||
	    window.early_ns > window.duration_ns || window.cell_ns > LONGEST_NS ||
	    window.lead_ns >= MAX(window.cell_ns, 1) ||
	    window_cells_needed(&window) > TIMELINE_MOST_CELLS - timeline_cell_count(timeline))
		return decoder_damaged(decoder, "a window's times are impossible");
	if (!decoder_spend(decoder, sizeof(window)))
		return false;
	if (!timeline_add_window(timeline, window))
		return decoder_no_memory(decoder);
	return !stored->accounts || decoder->is_only_header || decoder->file->n_window == 1 ||
	       read_accounts(decoder, stored->accounts,
			     &timeline->windows.items[timeline->windows.count - 1].accounts);
}

static bool borrow_cells(struct decoder *decoder, ProtobufCBinaryData stored, struct cells *cells)
{
	return cells_borrow(cells, stored.data, stored.len,
			    timeline_cell_count(&decoder->profile->timeline)) ||
	       decoder_damaged(decoder, "a sample's cells are not in its windows");
}

bool pprof_read_times(struct decoder *decoder)
{
	const Pprof__Profile *file = decoder->file;
	struct timeline *timeline = &decoder->profile->timeline;
	struct cells left_out;

	decoder->profile->origin.start_unix_ns = (uint64_t)MAX(file->time_nanos, 0);
	decoder->profile->origin.duration_ns = (uint64_t)MAX(file->duration_nanos, 0);
	timeline->is_forgotten = decoder->is_ours && file->lacks_times;
	if (!decoder->is_ours || file->lacks_times)
		return true;
	for (size_t i = 0; i < file->n_window; i++)
		if (!read_window(decoder, file->window[i]))
			return false;
	return borrow_cells(decoder, file->left_out_cells, &left_out) &&
	       (cells_append(&timeline->left_out, &left_out) || decoder_no_memory(decoder));
}

bool pprof_read_cells(struct decoder *decoder, const Pprof__Sample *stored, struct cells *cells)
{
	*cells = (struct cells){0};
	if (!decoder->profile->timeline.windows.count)
		return true;
	if (!borrow_cells(decoder, stored->cells, cells))
		return false;

	struct cell_totals total = cells_total(cells);
	uint64_t weight = (uint64_t)stored->value[stored->n_value - 1];
	bool has_hits = decoder->file->recording->event[stored->event]->has_hits;

	/* A value that has reached its limit is no longer the sum. */
	return ((total.weight == weight || weight == INT64_MAX) &&
		(total.hits == stored->hits || stored->hits == UINT64_MAX || !has_hits)) ||
	       decoder_damaged(decoder, "a sample's cells do not add up to its values");
}
