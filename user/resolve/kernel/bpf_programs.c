#include "resolve/kernel/bpf_programs.h"

#include "resolve/kernel/bpf_objects.h"
#include "resolve/kernel/btf_types.h"
#include "resolve/kernel/columns.h"

#include <inttypes.h>

/* The verifier allows 256 today. */
#define MAX_FUNCTIONS 4096
/* KSYM_NAME_LEN */
#define NAME_SIZE 512
#define LINE_FORM "HEX_ADDRESS DECIMAL_LENGTH NAME"

struct function_arrays {
	uint64_t addresses[MAX_FUNCTIONS];
	uint32_t lengths[MAX_FUNCTIONS];
	unsigned char tags[MAX_FUNCTIONS][BPF_TAG_SIZE];
	struct bpf_func_info types[MAX_FUNCTIONS];
};

struct program {
	struct bpf_prog_info info;
	const struct function_arrays *functions;
	struct btf_types *btf; /* read on first use */
};

int bpf_programs_open_next(uint32_t *id)
{
	for (;;) {
		union bpf_attr attr = bpf_zeroed_attr();

		attr.start_id = *id;
		if (bpf_call(BPF_PROG_GET_NEXT_ID, &attr))
			return -1;
		*id = attr.next_id;

		int fd = bpf_open_by_id(BPF_PROG_GET_FD_BY_ID, *id);

		if (fd >= 0 || errno != ENOENT)
			return fd;
	}
}

/* False if it is interpreted, or if its addresses are hidden from us. */
static bool read_program(int fd, struct function_arrays *functions, struct program *program)
{
	struct bpf_prog_info *info = &program->info;

	*info = (struct bpf_prog_info){
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)functions->addresses,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_func_lens = (uintptr_t)functions->lengths,
		.nr_prog_tags = MAX_FUNCTIONS,
		.prog_tags = (uintptr_t)functions->tags,
		.nr_func_info = MAX_FUNCTIONS,
		.func_info = (uintptr_t)functions->types,
		.func_info_rec_size = sizeof(struct bpf_func_info),
	};
	program->functions = functions;
	return bpf_object_info(fd, info, sizeof(*info)) && info->jited_prog_len &&
	       info->jited_ksyms && info->jited_func_lens && !info->ifindex;
}

static const char *short_name(struct program *program, uint32_t index)
{
	const struct bpf_prog_info *info = &program->info;

	if (!info->btf_id || !info->func_info || index >= info->nr_func_info)
		return index ? "F" : info->name;
	if (!program->btf)
		program->btf = btf_types_load(info->btf_id);
	return program->btf ? btf_types_name(program->btf, program->functions->types[index].type_id)
			    : NULL;
}

/* As the kernel makes it: bpf_prog_TAG, then _NAME if there is one. "" if it cannot be known. */
static void name_function(struct program *program, uint32_t index, const struct symbol_list *listed,
			  char name[NAME_SIZE])
{
	uint64_t address = program->functions->addresses[index];
	size_t at = listed ? symbol_list_search(listed, address) : 0;
	const struct symbol *symbol =
		listed && at < listed->symbols.count ? &listed->symbols.items[at] : NULL;
	/* The main function goes by the tag of the whole program. */
	const unsigned char *tag = index ? program->functions->tags[index] : program->info.tag;
	int length =
		snprintf(name, NAME_SIZE, "bpf_prog_%s", build_id_of_bytes(tag, BPF_TAG_SIZE).hex);

	if (symbol && symbol->address == address && symbol_names_code(symbol->role) &&
	    starts_with(symbol_name(listed, symbol), name)) {
		snprintf(name, NAME_SIZE, "%s", symbol_name(listed, symbol));
		return;
	}

	const char *suffix = short_name(program, index);

	if (!suffix)
		name[0] = '\0';
	else if (suffix[0])
		snprintf(name + length, NAME_SIZE - (size_t)length, "_%s", suffix);
}

static bool add_functions(struct program *program, const struct symbol_list *listed,
			  code_segments *segments, struct error *err)
{
	for (uint32_t i = 0; i < MIN(program->info.nr_jited_ksyms, MAX_FUNCTIONS); i++) {
		struct bound start = {program->functions->addresses[i], "bpf_prog_info"},
			     end = start;
		char name[NAME_SIZE];

		end.address += program->functions->lengths[i];
		name_function(program, i, listed, name);

		struct code_segment *segment =
			code_segments_add_function(segments, OWNER_BPF, name, start, end, err);

		if (!segment)
			return false;
		segment->loaded_ns = program->info.load_time;
	}
	return true;
}

bool bpf_programs_read(const struct symbol_list *listed, code_segments *segments, struct error *err)
{
	AUTO_FREE struct function_arrays *functions = calloc(1, sizeof(*functions));
	bool added = true;

	if (!functions)
		return error_no_memory(err);
	for (uint32_t id = 0; added;) {
		AUTO_CLOSE int fd = bpf_programs_open_next(&id);
		struct program program = {0};

		if (fd < 0)
			break;
		if (read_program(fd, functions, &program))
			added = add_functions(&program, listed, segments, err);
		btf_types_free(program.btf);
	}
	return added;
}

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
