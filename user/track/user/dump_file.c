#include "track/user/dump_file.h"

#include "resolve/elf/untrusted_file.h"
#include "util/scope.h"

#include <ctype.h>
#include <sys/stat.h>

#define NAME_PREFIX "jit-"

struct dump_file {
	struct jit_context *context;
	pid_t pid;
	int located, fd; /* it cannot be opened while it is empty */
	struct jitdump dump;
	uint64_t offset, current_until_ns;
	bool is_behind;
};

pid_t dump_file_writer(const char *path)
{
	const char *name = basename(path);
	char *rest;

	if (!starts_with(name, NAME_PREFIX) || !isdigit((unsigned char)name[strlen(NAME_PREFIX)]))
		return 0;

	pid_t pid = (pid_t)strtol(name + strlen(NAME_PREFIX), &rest, 10);

	return equals(rest, ".dump") || equals(rest, ".dump (deleted)") ? pid : 0;
}

static uint64_t clock_offset_of(const struct mapper *mapper)
{
	char folder[sizeof("/proc/-2147483648")];

	snprintf(folder, sizeof(folder), "/proc/%d", mapper->tid);
	/* A process that has already ended most likely had its parent's. */
	if (access(folder, F_OK))
		snprintf(folder, sizeof(folder), "/proc/%d", mapper->parent);
	return clock_offset_ns(folder);
}

struct dump_file *dump_file_new(struct jit_context *context, const struct reported_mapping *mapping,
				const struct mapper *mapper)
{
	/* Without the time of the mapping, since this file is meant to be written to. */
	struct mapper timeless = {.tid = mapper->tid, .parent = mapper->parent};
	AUTO_CLOSE int located = locate_mapped_file(mapping, mapping->path, &timeless);
	struct dump_file *file = located < 0 ? NULL : malloc(sizeof(*file));

	if (file)
		*file = (struct dump_file){
			context, mapper->tid, take_fd(&located), -1, {clock_offset_of(mapper)}};
	return file;
}

void dump_file_free(struct dump_file *file)
{
	if (!file)
		return;
	close_at_exit(&file->located);
	close_at_exit(&file->fd);
	jit_code_clear(&file->dump.code);
	free(file);
}

/* After an exec, the next program with this PID writes the same file anew. */
static bool was_rewritten(const struct dump_file *file)
{
	uint8_t header[JITDUMP_HEADER_SIZE];

	return file->dump.has_header &&
	       (pread(file->fd, header, sizeof(header), 0) != sizeof(header) ||
		memcmp(header, file->dump.header, sizeof(header)) != 0);
}

static bool read_chunk(struct dump_file *file)
{
	char chunk[JIT_CHUNK_SIZE];
	ssize_t got = pread(file->fd, chunk, sizeof(chunk), (off_t)file->offset);

	file->dump.now_ns = clock_ns(CLOCK_MONOTONIC);

	uint64_t taken = got > 0 ? jitdump_parse(&file->dump, chunk, (size_t)got) : 0;

	file->offset += taken;
	return taken;
}

/* False if some had to be left. */
static bool read_additions(struct dump_file *file, uint64_t end)
{
	bool is_small = end - file->offset <= JIT_SMALL_ADDITION;

	for (bool has_more = true; has_more && file->offset < end;) {
		uint64_t since_ns = clock_ns(CLOCK_MONOTONIC);

		if (!is_small && !jit_may_read(file->context, "the jitdump", file->pid))
			return false;
		has_more = read_chunk(file);
		if (!is_small)
			jit_pay_for_reading(file->context, since_ns);
	}
	return true;
}

static void catch_up(struct dump_file *file)
{
	struct stat status;

	file->current_until_ns = clock_ns(CLOCK_MONOTONIC);
	if (file->fd < 0 && (file->fd = untrusted_reopen(file->located)) >= 0)
		close(take_fd(&file->located));
	if (file->fd < 0 || fstat(file->fd, &status) || was_rewritten(file))
		return;
	file->is_behind = !read_additions(file, (uint64_t)status.st_size);
	if (file->is_behind)
		file->current_until_ns = clock_ns(CLOCK_MONOTONIC) + JIT_RETRY_NS;
}

const struct jitdump *dump_file_as_of(struct dump_file *file, uint64_t time_ns)
{
	const struct jitdump *dump = &file->dump;

	if (time_ns >= file->current_until_ns)
		catch_up(file);
	/* What cannot be read may have replaced any function. */
	if ((file->is_behind || dump->is_damaged) &&
	    (dump->is_untimed || time_ns >= dump->latest_ns))
		return NULL;
	return dump;
}
