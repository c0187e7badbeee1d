#include "resolve/dwarf/bpf_lines.h"

#include "resolve/build_id.h"
#include "resolve/kernel/bpf_objects.h"
#include "resolve/kernel/btf_types.h"
#include "util/intern.h"
#include "util/scope.h"

/* The arrays are as the kernel gives them, except that file_name_off becomes an ID in `files`. */
struct bpf_program_lines {
	uint32_t id;
	struct build_id tag;
	bool is_unloaded;

	uint32_t function_count;
	uint64_t *function_starts;
	unsigned char (*function_tags)[BPF_TAG_SIZE];

	uint32_t row_count;
	uint64_t *row_addresses;
	struct bpf_line_info *rows;
	struct intern files;
};

static void program_free(struct bpf_program_lines *program)
{
	free(program->function_starts);
	free(program->function_tags);
	free(program->row_addresses);
	free(program->rows);
	intern_clear(&program->files);
	free(program);
}

DEFINE_AUTO(struct bpf_program_lines *, program_free)

void bpf_lines_clear(struct bpf_lines *lines)
{
	VEC_FOR_EACH(program, &lines->programs)
		program_free(*program);
	VEC_FREE(&lines->programs);
	lines->row_count = 0;
}

static struct bpf_program_lines *program_new(const struct bpf_prog_info *info)
{
	AUTO(program_free) struct bpf_program_lines *program = malloc(sizeof(*program));

	if (!program)
		return NULL;
	*program = (struct bpf_program_lines){
		.id = info->id,
		.tag = build_id_of_bytes(info->tag, BPF_TAG_SIZE),
		.function_count = info->nr_jited_ksyms,
		.function_starts = calloc(info->nr_jited_ksyms, sizeof(uint64_t)),
		.function_tags = calloc(info->nr_jited_ksyms, BPF_TAG_SIZE),
		.row_count = info->nr_line_info,
		.row_addresses = calloc(info->nr_line_info, sizeof(uint64_t)),
		.rows = calloc(info->nr_line_info, sizeof(struct bpf_line_info)),
	};

	bool is_whole = program->function_starts && program->function_tags &&
			program->row_addresses && program->rows;

	return is_whole ? TAKE(program) : NULL;
}

/* Where it hides addresses, the kernel clears the pointers that asked for them. */
static bool read_arrays(struct bpf_program_lines *program, int fd)
{
	struct bpf_prog_info info = {
		.nr_jited_ksyms = program->function_count,
		.jited_ksyms = (uintptr_t)program->function_starts,
		.nr_prog_tags = program->function_count,
		.prog_tags = (uintptr_t)program->function_tags,
		.nr_jited_line_info = program->row_count,
		.jited_line_info = (uintptr_t)program->row_addresses,
		.jited_line_info_rec_size = sizeof(uint64_t),
		.nr_line_info = program->row_count,
		.line_info = (uintptr_t)program->rows,
		.line_info_rec_size = sizeof(struct bpf_line_info),
	};

	return bpf_object_info(fd, &info, sizeof(info)) && info.jited_ksyms && info.jited_line_info;
}

static bool copy_file_names(struct bpf_program_lines *program, const struct btf_types *btf)
{
	for (uint32_t i = 0; i < program->row_count; i++) {
		const char *file = btf_types_string(btf, program->rows[i].file_name_off);

		program->rows[i].file_name_off = intern_add(&program->files, file, strlen(file));
		if (program->rows[i].file_name_off == INTERN_NONE)
			return false;
	}
	return true;
}

static bool is_known(const struct bpf_lines *lines, uint32_t id)
{
	VEC_FOR_EACH(program, &lines->programs)
		if ((*program)->id == id)
			return true;
	return false;
}

bool bpf_lines_add(struct bpf_lines *lines, int program_fd)
{
	struct bpf_prog_info info = {0};

	if (!bpf_object_info(program_fd, &info, sizeof(info)) || !info.nr_jited_line_info ||
	    !info.nr_jited_ksyms || lines->row_count + info.nr_line_info > BPF_LINES_MAX ||
	    is_known(lines, info.id))
		return true;

	AUTO(program_free) struct bpf_program_lines *program = program_new(&info);

	if (!program || !VEC_RESERVE(&lines->programs, lines->programs.count + 1))
		return false;

	AUTO(btf_types_free)
	struct btf_types *btf =
		read_arrays(program, program_fd) ? btf_types_load(info.btf_id) : NULL;

	if (!btf)
		return true;
	if (!copy_file_names(program, btf))
		return false;
	lines->row_count += program->row_count;
	lines->programs.items[lines->programs.count++] = TAKE(program);
	return true;
}

void bpf_lines_age(struct bpf_lines *lines)
{
	size_t kept = 0;

	for (size_t i = 0; i < lines->programs.count; i++) {
		struct bpf_program_lines *program = lines->programs.items[i];

		if (program->is_unloaded) {
			lines->row_count -= program->row_count;
			program_free(program);
			continue;
		}

		AUTO_CLOSE int fd = bpf_open_by_id(BPF_PROG_GET_FD_BY_ID, program->id);

		program->is_unloaded = fd < 0 && errno == ENOENT;
		lines->programs.items[kept++] = program;
	}
	lines->programs.count = kept;
}

/* The kernel names the first function by the whole program's tag, though it has one of its own. */
static bool has_function(const struct bpf_program_lines *program, const char *tag, uint64_t start)
{
	for (uint32_t i = 0; i < program->function_count; i++) {
		if (program->function_starts[i] != start)
			continue;

		struct build_id own = build_id_of_bytes(program->function_tags[i], BPF_TAG_SIZE);

		return equals(own.hex, tag) || (!i && equals(program->tag.hex, tag));
	}
	return false;
}

/* A program's functions lie in no order, but each one's rows rise. */
static struct source_frame find_row(const struct bpf_program_lines *program, uint64_t start,
				    uint64_t address)
{
	for (uint32_t i = program->row_count; i-- > 0;)
		if (program->row_addresses[i] >= start && program->row_addresses[i] <= address)
			return (struct source_frame){
				.file = intern_key(&program->files, program->rows[i].file_name_off),
				.line = BPF_LINE_INFO_LINE_NUM(program->rows[i].line_col),
			};
	return (struct source_frame){.file = ""};
}

bool bpf_lines_find(const struct bpf_lines *lines, const char *tag, uint64_t start,
		    uint64_t address, struct source_frame *frame)
{
	*frame = (struct source_frame){0};
	VEC_FOR_EACH(program, &lines->programs) {
		if (!has_function(*program, tag, start))
			continue;

		struct source_frame found = find_row(*program, start, address);

		/* The same instructions can come from other source, and reuse an address. */
		if (frame->file && (frame->line != found.line || !equals(frame->file, found.file)))
			return false;
		*frame = found;
	}
	return frame->line;
}
