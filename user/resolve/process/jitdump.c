#include "resolve/process/jitdump.h"

#define MAGIC 0x4a695444
#define VERSION 1
#define FLAG_CYCLE_COUNTER 1

struct file_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

enum {
	RECORD_LOAD,
	RECORD_MOVE
};

struct record_header {
	uint32_t type, size;
	uint64_t time;
};

/* The function's name follows, and then its code. */
struct load_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t mapped_at, address, size, index;
};

struct move_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t mapped_at, old_address, address, size, index;
};

_Static_assert(sizeof(struct file_header) == JITDUMP_HEADER_SIZE, "as in the file");

static uint64_t give_up(struct jitdump *dump)
{
	dump->is_damaged = true;
	return 0;
}

static uint64_t parse_header(struct jitdump *dump, const char *bytes, size_t size)
{
	struct file_header header;

	if (size < sizeof(header))
		return 0;
	memcpy(&header, bytes, sizeof(header));
	if (header.magic != MAGIC || header.version != VERSION || header.size < sizeof(header))
		return give_up(dump);
	memcpy(dump->header, &header, sizeof(header));
	dump->has_header = dump->code.keeps_history = true;
	dump->is_untimed = header.flags & FLAG_CYCLE_COUNTER;
	return header.size;
}

/* A forked child can write through its parent's descriptor. */
static bool is_writer(const struct jitdump *dump, uint32_t pid)
{
	return !memcmp(dump->header + offsetof(struct file_header, pid), &pid, sizeof(pid));
}

/* Threads take their times before their turn to write, so the order of the file decides. */
static uint64_t time_of(struct jitdump *dump, const struct record_header *record)
{
	uint64_t time_ns = record->time - dump->clock_offset_ns;

	dump->is_untimed |= time_ns > dump->now_ns;
	if (!dump->is_untimed)
		dump->latest_ns = MAX(dump->latest_ns, time_ns);
	return dump->latest_ns;
}

/* The name is enough: the rest may stay in the writer's buffer for long. */
static bool parse_load(struct jitdump *dump, const char *bytes, size_t size, bool is_whole)
{
	struct load_record load;
	char name[JITDUMP_MAX_NAME + 1];

	if (size < sizeof(load))
		return is_whole;

	size_t room = size - sizeof(load);
	size_t length = strnlen(bytes + sizeof(load), MIN(room, JITDUMP_MAX_NAME));

	if (length == room && length < JITDUMP_MAX_NAME && !is_whole)
		return false;
	memcpy(&load, bytes, sizeof(load));
	memcpy(name, bytes + sizeof(load), length);
	name[length] = '\0';
	if (is_writer(dump, load.pid))
		jit_code_add(&dump->code, load.address, load.size, name,
			     time_of(dump, &load.header));
	return true;
}

static bool parse_move(struct jitdump *dump, const char *bytes, size_t size, bool is_whole)
{
	struct move_record move;
	char name[JITDUMP_MAX_NAME + 1] = "";

	if (size < sizeof(move))
		return is_whole;
	memcpy(&move, bytes, sizeof(move));
	if (!is_writer(dump, move.pid))
		return true;

	uint64_t time_ns = time_of(dump, &move.header);
	struct jit_match moved = jit_code_find(&dump->code, move.old_address, time_ns, time_ns);

	if (moved.name && !moved.offset)
		memcpy(name, moved.name, strlen(moved.name) + 1);
	jit_code_remove(&dump->code, move.old_address, move.size, time_ns);
	jit_code_add(&dump->code, move.address, move.size, name, time_ns);
	return true;
}

static uint64_t parse_record(struct jitdump *dump, const char *bytes, size_t size)
{
	struct record_header record;

	if (size < sizeof(record))
		return 0;
	memcpy(&record, bytes, sizeof(record));
	if (record.size < sizeof(record))
		return give_up(dump);

	bool is_whole = size >= record.size;

	size = MIN(size, record.size);
	if ((record.type == RECORD_LOAD && !parse_load(dump, bytes, size, is_whole)) ||
	    (record.type == RECORD_MOVE && !parse_move(dump, bytes, size, is_whole)))
		return 0;
	return record.size;
}

uint64_t jitdump_parse(struct jitdump *dump, const char *bytes, size_t size)
{
	uint64_t at = 0;

	for (uint64_t step = 1; step && at < size && !dump->is_damaged; at += step)
		step = (dump->has_header ? parse_record : parse_header)(dump, bytes + at,
									size - at);
	return at;
}
