/* A kernel log, decoded against a kallsyms. Every line must come out. */
#include "fuzz.h"

#include "resolve/log/decoder.h"

static const struct kpr_resolver *shared_resolver(void)
{
	static struct kpr_resolver *resolver;

	if (!resolver) {
		FUZZ_FILE kallsyms = fuzz_file_new(fuzz_kallsyms, strlen(fuzz_kallsyms));

		resolver = resolver_open(&(struct kpr_options){.kallsyms = kallsyms.path},
					 IGNORE_ERROR);
		REQUIRE(resolver);
	}
	return resolver;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FUZZ_FILE file = fuzz_file_new(data, size);
	struct line_limits limits = {MIB, SIZE_MAX, .keeps_blanks = true};
	struct error err;
	AUTO(line_reader_close)
	struct line_reader *lines = line_reader_open(file.path, limits, &err);
	AUTO_FREE char *output = NULL;
	size_t output_size, lines_in = 0, lines_out = 0;
	AUTO(fclose) FILE *out = open_memstream(&output, &output_size);
	AUTO_CLEAR(log_decoder_clear)
	struct log_decoder decoder = {{shared_resolver()}, "log", out, size % 2};

	REQUIRE(lines && out);
	for (struct line line; line_reader_next(lines, &line); lines_in++)
		if (!log_decoder_add(&decoder, &line, &err))
			return 0;
	REQUIRE(log_decoder_flush(&decoder, &err) && fflush(out) == 0);
	for (size_t i = 0; i < output_size; i++)
		lines_out += output[i] == '\n';
	REQUIRE(lines_in == lines_out);
	return 0;
}
