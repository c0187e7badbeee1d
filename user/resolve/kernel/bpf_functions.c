#include "resolve/kernel/bpf_functions.h"

#include "resolve/kernel/columns.h"

#include <inttypes.h>

#define LINE_FORM "HEX_ADDRESS DECIMAL_LENGTH NAME"

bool bpf_functions_read(const char *path, const struct warnings *warnings, code_segments *segments,
			struct error *err)
{
	AUTO(line_reader_close)
	struct line_reader *lines = line_reader_open(path, KERNEL_TEXT_LIMITS, err);
	struct stray_lines strays = {0};
	struct line line;

	if (!lines)
		return false;
	while (line_reader_next(lines, &line)) {
		const char *address = column_next(&line.text), *length = column_next(&line.text);
		const char *name = column_next(&line.text);
		struct bound start = {.source = "bpf-functions"}, end = start;
		uint64_t size;

		if (!column_to_address(address, &start.address) ||
		    !column_to_decimal(length, &size) || !name[0] || line.text[0]) {
			stray_lines_bad(&strays, &line);
			if (line.unterminated && start.address)
				warnings_add(warnings, "%s is truncated at line %zu", path,
					     line.number);
			continue;
		}
		stray_lines_good(&strays);
		end.address = address_after(start.address, size);
		if (start.address && size &&
		    !code_segments_add_function(segments, OWNER_BPF, name, start, end, err))
			return false;
	}
	return line_reader_finish(lines, err) &&
	       stray_lines_report(&strays, path, LINE_FORM, warnings, err);
}

void bpf_functions_write(const code_segments *segments, FILE *file)
{
	VEC_FOR_EACH(item, segments) {
		const struct code_segment *segment = *item;
		uint64_t start = segment->start.address;
		const char *name = code_segment_find(segment, start, &start);

		if (name)
			fprintf(file, "%016" PRIx64 " %" PRIu64 " %s\n", start,
				segment->end.address - start, name);
	}
}
