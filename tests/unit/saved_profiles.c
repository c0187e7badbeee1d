#include "saved_profiles.h"

#include "formats/format.h"
#include "unit.h"

#include <inttypes.h>
#include <sys/mman.h>

#define TEXT(text) profile_add_string(profile, text)
#define NUMBER(number) label_from_number(number)
#define DB_THREAD(tid, cpu) \
	{ \
		TEXT("db"), [LABEL_CGROUP] = TEXT("/db"), [LABEL_PID] = NUMBER(7), \
			    [LABEL_TID] = NUMBER(tid), [LABEL_CPU] = NUMBER(cpu) \
	}
#define KERNEL_START UINT64_C(0xffffffff9a000000)

static struct profile *empty_profile(void)
{
	struct error err;
	struct profile *profile = profile_new(&err);

	assert_non_null(profile);
	return profile;
}

static location_id add_code(struct profile *profile, enum code_kind kind, const char *owner,
			    uint64_t start, const char *function, uint32_t flags)
{
	struct profile_mapping mapping = {start, start + 0x100000, kind == CODE_USER ? 0x2000 : 0,
					  TEXT(owner), TEXT(kind == CODE_JIT ? "" : "0123abcd")};
	uint64_t offset = strlen(function);
	struct profile_location location = {start + 0x1000 + offset,
					    flags & LOCATION_NAMED ? offset : 0,
					    profile_add_mapping(profile, &mapping),
					    TEXT(function),
					    kind,
					    flags};

	return profile_add_location(profile, &location);
}

static void add_version_1_samples(struct profile *profile)
{
	const uint32_t caller = LOCATION_NAMED | LOCATION_RETURN;
	const location_id frames[] = {
		add_code(profile, CODE_USER, "/usr/bin/db", 0x400000, "main", caller),
		add_code(profile, CODE_JIT, "perf-7.map", 0x900000, "JS:*query", caller),
		add_code(profile, CODE_USER, "/lib/libc.so.6", 0x7f0000000000, "[libc.so.6]", 0),
		add_code(profile, CODE_CORE, "kernel", KERNEL_START, "vfs_write", caller),
		add_code(profile, CODE_MODULE, "brd", 0xffffffffc0400000, "brd_submit_bio", caller),
		add_code(profile, CODE_BPF, "bpf", 0xffffffffc0000000, "bpf_prog_count",
			 LOCATION_NAMED),
	};
	const struct profile_line lines[] = {{TEXT("new_sync_write"), TEXT("fs/read_write.c"), 590},
					     {TEXT("vfs_write"), TEXT("fs/read_write.c"), 683}};
	location_id lost = profile_add_marker(profile, "[lost: map full]");
	struct {
		struct profile_sample sample;
		const location_id *frames;
		size_t depth;
		uint64_t weight;
	} samples[] = {
		{{0, DB_THREAD(8, 0)}, frames, 6, 30303},
		{{1, DB_THREAD(7, 1)}, frames, 4, 900000},
		{{0, {TEXT("a;b 9\nc 7\xc3")}}, frames, 0, 10101},
		{{0, {TEXT("db"), [LABEL_PID] = NUMBER(7)}}, &lost, 1, 20202},
	};

	profile_set_lines(profile, frames[3], lines, ARRAY_SIZE(lines));
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		profile_split_stack(profile, samples[i].frames, samples[i].depth,
				    &samples[i].sample);
		profile_add_sample(profile, &samples[i].sample,
				   (struct sample_values){samples[i].weight});
	}
}

struct profile *version_1_profile(void)
{
	struct profile *profile = empty_profile();

	profile->origin =
		(struct profile_origin){TEXT("db1"),	TEXT("6.12.0"), TEXT("pid 7"),
					TEXT("_stext"), KERNEL_START,	1700000000 * NS_PER_SECOND,
					NS_PER_SECOND};
	profile->accounts = (struct profile_accounts){.seen = 11,
						      .recorded = 9,
						      .truncated = 1,
						      .late_ticks = 3,
						      .frames = 38,
						      .unknown_frames = 8,
						      .unwound_cached = 5,
						      .unwound_kernel = 4,
						      .unwound_mismatched = 6};
	profile_add_loss(profile, "map full", 2);
	profile_add_event(profile, &(struct profile_event){TEXT("cpu"), TEXT("microseconds"),
							   TEXT("nanoseconds"), 10101010});
	profile_add_event(profile, &(struct profile_event){TEXT("off-cpu"), TEXT("microseconds")});
	add_version_1_samples(profile);
	return profile;
}

static string_id random_name(struct profile *profile, uint64_t *seed)
{
	static const char *const pieces[] = {"a",  "b", "a",  ";",    ":",	  " ",	" 7", ".",
					     "\n", "#", "\1", "\xc3", "\xc3\xa9", "\t", "_",  "0"};
	char name[16], *end = name;

	*end = '\0';
	for (uint64_t left = random_below(seed, 4); left; left--)
		end = stpcpy(end, pieces[random_below(seed, ARRAY_SIZE(pieces))]);
	return TEXT(name);
}

static void add_random_location(struct profile *profile, uint64_t *seed)
{
	struct profile_mapping mapping = {random_next(seed), random_next(seed), random_next(seed),
					  random_name(profile, seed), random_name(profile, seed)};
	struct profile_location location = {
		random_next(seed),
		random_below(seed, 3),
		random_below(seed, 4) ? profile_add_mapping(profile, &mapping) : 0,
		random_name(profile, seed),
		(uint32_t)random_below(seed, CODE_JIT + 1),
		(uint32_t)random_below(seed, 2 * (uint64_t)LOCATION_INLINED)};
	struct profile_line lines[3];

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		lines[i] = (struct profile_line){random_name(profile, seed),
						 random_name(profile, seed),
						 (uint32_t)random_below(seed, 3)};
	profile_set_lines(profile, profile_add_location(profile, &location), lines,
			  random_below(seed, ARRAY_SIZE(lines) + 1));
}

static void add_random_sample(struct profile *profile, uint64_t *seed)
{
	location_id frames[4];

	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		frames[i] = (location_id)random_below(seed, profile_location_count(profile));

	struct profile_sample sample = {(uint32_t)random_below(seed, profile->events.count)};

	profile_split_stack(profile, frames, random_below(seed, ARRAY_SIZE(frames) + 1), &sample);
	for (enum label label = 0; label < LABEL_KINDS; label++)
		sample.labels[label] = label_kinds[label].is_text
					       ? random_name(profile, seed)
					       : (label_value)random_below(seed, 2);
	profile_add_sample(profile, &sample, (struct sample_values){random_below(seed, 1000)});
}

struct profile *random_profile(uint64_t *seed)
{
	struct profile *profile = empty_profile();

	/* Often one event, and sometimes more than get a sample type each. */
	for (uint64_t left = random_below(seed, 2) ? 1 : 1 + random_below(seed, 30); left; left--)
		profile_add_event(profile, &(struct profile_event){random_name(profile, seed),
								   random_name(profile, seed),
								   random_name(profile, seed),
								   random_next(seed)});
	for (uint64_t left = random_below(seed, 12); left; left--)
		add_random_location(profile, seed);
	for (uint64_t left = random_below(seed, 60); left; left--)
		add_random_sample(profile, seed);
	profile->origin.host = random_name(profile, seed);
	profile->origin.anchor_address = random_next(seed);
	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		profile->accounts.counts[account] = random_next(seed);
	return profile;
}

#define NAME(id) profile_string(profile, id)

static void print_location(FILE *out, const struct profile *profile, location_id id)
{
	const struct profile_location *location = profile_location(profile, id);
	const struct profile_mapping *mapping = profile_mapping(profile, location->mapping);
	size_t count;
	const struct profile_line *lines = profile_lines(profile, id, &count);

	fprintf(out, "  %s|%" PRIx64 "|%" PRIx64 "|%u|%u", NAME(location->function),
		location->address, location->flags & LOCATION_NAMED ? location->offset : 0,
		location->kind, location->flags);
	fprintf(out, " in %s|%s|%" PRIx64 "|%" PRIx64 "|%" PRIx64 "\n", NAME(mapping->name),
		NAME(mapping->build_id), mapping->start, mapping->end, mapping->file_offset);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "    %s|%s|%u\n", NAME(lines[i].function), NAME(lines[i].file),
			lines[i].line);
}

static void print_header(FILE *out, const struct profile *profile)
{
	const struct profile_origin *origin = &profile->origin;
	const struct profile_accounts *accounts = &profile->accounts;
	const uint64_t numbers[] = {origin->anchor_address, origin->start_unix_ns,
				    origin->duration_ns};

	fprintf(out, "%s|%s|%s|%s\n", NAME(origin->host), NAME(origin->kernel_release),
		NAME(origin->target), NAME(origin->anchor_name));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		fprintf(out, "%" PRIu64 "\n", numbers[i]);
	for (enum account account = 0; account < ACCOUNT_KINDS; account++)
		fprintf(out, "%s %llu\n", account_kinds[account].name, accounts->counts[account]);
	VEC_FOR_EACH(loss, &accounts->losses)
		fprintf(out, "lost %s|%" PRIu64 "\n", NAME(loss->reason), loss->events);
	VEC_FOR_EACH(event, &profile->events)
		fprintf(out, "event %s|%s|%s|%" PRIu64 "\n", NAME(event->name), NAME(event->unit),
			NAME(event->period_unit), event->period);
}

char *profile_as_text(const struct profile *profile)
{
	char *text;
	size_t size, depth;
	FILE *out = open_memstream(&text, &size);

	print_header(out, profile);
	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct profile_sample *sample = profile_sample(profile, i);

		fprintf(out, "sample %u|%" PRIu64 "\n", sample->event,
			profile_values(profile, i).weight);
		for (enum label label = 0; label < LABEL_KINDS; label++)
			if (label_kinds[label].is_text)
				fprintf(out, " label %s\n", NAME(sample->labels[label]));
			else
				fprintf(out, " label %d\n", label_number(sample->labels[label]));
		for (enum stack_part part = 0; part < STACK_PARTS; part++) {
			const location_id *frames =
				profile_stack(profile, sample->parts[part], &depth);

			fprintf(out, " part %u\n", part);
			for (size_t level = 0; level < depth; level++)
				print_location(out, profile, frames[level]);
		}
	}
	assert_int_equal(fclose(out), 0);
	return text;
}

char *profile_as_folded(const struct profile *profile, struct naming naming)
{
	struct error err;
	AUTO(named_profile_free) struct named_profile *named = NULL;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	named = named_profile_new(profile, NULL, &naming, &err);
	assert_true(named && folded_write(out, &(struct rendering){.named = named}, &err));
	assert_int_equal(fclose(out), 0);
	return text;
}

struct profile *profile_from_bytes(const void *bytes, size_t size, struct error *err)
{
	AUTO_CLOSE int fd = memfd_create("profile", MFD_CLOEXEC);

	assert_int_equal(pwrite(fd, bytes, size, 0), size);

	AUTO(input_close) struct input *input = input_from_fd(fd, "memory", err);

	return input ? profile_read(input, &(struct read_options){0}, err) : NULL;
}
