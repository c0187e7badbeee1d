/* From the records that BPF writes to a profile's named samples and its accounts. */
#include "unit.h"

#include "collect/attachments.h"
#include "track/window.h"
#include "util/basics.h"

#define MAX_TEST_FRAMES 4
#define PROCESS 42

/* An address is an index into `functions`. */
enum {
	NOWHERE = 1,
	MAIN,
	WORK,
	ENTRY,
	READ,
	TRACER,
	IDLE,
	SOFTIRQ,
	TIMER,
	RETURN_TRAMPOLINE
};
static const char *const functions[] = {
	[MAIN] = "main",
	[WORK] = "work",
	[ENTRY] = "entry",
	[READ] = "vfs_read",
	[TRACER] = "bpf_trace_run2",
	[IDLE] = "do_idle",
	[SOFTIRQ] = "handle_softirqs",
	[TIMER] = "asm_sysvec_apic_timer_interrupt",
};

static const struct event_kind counted = {.unit = "count"}, sampled = {.unit = "samples"};
static struct event events[3];
static struct collect_config config;
static struct window window;
static struct raw_stack asked[THREAD_PARTS];
static pid_t asked_pid;

/* These stand in for the watchers of code. */
__typeof__(watchers_use_profile) __wrap_watchers_use_profile;
__typeof__(kernel_code_name) __wrap_kernel_code_name;
__typeof__(kernel_code_sees_through) __wrap_kernel_code_sees_through;
__typeof__(user_code_name) __wrap_user_code_name;
__typeof__(user_code_unwind) __wrap_user_code_unwind;
__typeof__(user_code_tally) __wrap_user_code_tally;

void __wrap_watchers_use_profile(struct watchers *watchers, struct profile *profile)
{
	(void)watchers, (void)profile;
}

static void name_all(const struct raw_stack *stack, enum code_kind kind, location_id *locations)
{
	asked[kind == CODE_USER ? PART_USER : PART_KERNEL] = *stack;
	for (size_t i = 0; i < stack->depth; i++) {
		const char *name = functions[stack->addresses[i]];
		struct profile_location location = {
			.address = stack->addresses[i],
			.function =
				profile_add_string(window.profile, name ? name : PROFILE_UNKNOWN),
			.kind = kind,
			.flags = name ? LOCATION_NAMED : 0,
		};

		locations[i] = profile_add_location(window.profile, &location);
	}
}

void __wrap_kernel_code_name(struct kernel_code *code, const struct raw_stack *stack,
			     location_id *locations)
{
	(void)code;
	name_all(stack, CODE_CORE, locations);
}

bool __wrap_kernel_code_sees_through(const struct kernel_code *code, uint64_t return_address)
{
	(void)code;
	return return_address == RETURN_TRAMPOLINE;
}

size_t __wrap_user_code_name(struct user_code *code, pid_t pid, const struct raw_stack *stack,
			     location_id *locations, bool *cut_short)
{
	(void)code;
	asked_pid = pid;
	*cut_short = stack->addresses[stack->depth - 1] != MAIN;
	name_all(stack, CODE_USER, locations);
	return stack->depth;
}

void __wrap_user_code_tally(struct user_code *code, pid_t pid, const struct raw_stack *stack,
			    const location_id *locations, size_t depth, uint64_t hits)
{
	(void)code, (void)pid, (void)stack, (void)locations, (void)depth, (void)hits;
}

/* Each byte of the copy is a frame. */
size_t __wrap_user_code_unwind(struct user_code *code, const struct user_stack_copy *copy,
			       uint64_t *addresses, size_t limit, bool *truncated)
{
	(void)code, (void)limit;
	for (size_t i = 0; i < copy->stack_size; i++)
		addresses[i] = ((const uint8_t *)copy->stack)[i];
	*truncated = false;
	return copy->stack_size;
}

enum {
	PROBE,
	CLOCK,
	WAIT
};

/* With the first `event_count` of those. */
static void begin(size_t event_count)
{
	static struct watchers watchers;
	struct error err;

	window_clear(&window);
	events[PROBE] = (struct event){&counted, "probe", PROBE};
	events[CLOCK] = (struct event){&sampled, "cpu", CLOCK, EVENT_SAMPLED | EVENT_CLOCK};
	events[WAIT] = (struct event){&counted, "wait", WAIT, EVENT_TIMED};
	config = (struct collect_config){.events = {events, event_count}, .frequency = 100};
	window = (struct window){&config, {&watchers, MAX_TEST_FRAMES}};
	assert_true(window_begin(&window, &err));
}

struct hit {
	struct stack_record record; /* one hit that weighs one, unless it says otherwise */
	uint64_t frames[THREAD_PARTS][MAX_TEST_FRAMES + 1]; /* leaf first, up to a 0 */
};

#define KERNEL(...) .frames[PART_KERNEL] = {__VA_ARGS__}
#define USER(...) .frames[PART_USER] = {__VA_ARGS__}
#define ADD(...) add(&(struct hit){__VA_ARGS__})

/* Lays the hit out as in a table. */
static void add(const struct hit *hit)
{
	struct {
		struct stack_record record;
		uint64_t frames[THREAD_PARTS * MAX_TEST_FRAMES];
	} table = {hit->record};
	size_t count = 0;

	if (!table.record.values.hits)
		table.record.values = (struct raw_values){1, 1};
	for (size_t part = 0; part < THREAD_PARTS; part++)
		for (__u8 *depth = &table.record.key.parts[part].depth; hit->frames[part][*depth];)
			table.frames[count++] = hit->frames[part][(*depth)++];
	assert_int_equal(stack_record_size(&table.record),
			 sizeof(table.record) + count * sizeof(uint64_t));

	struct raw_sample sample = raw_sample_of_record(&table.record);

	window_add_sample(&window, &sample);
}

static const struct profile_sample *last_sample(void)
{
	return profile_sample(window.profile, profile_sample_count(window.profile) - 1);
}

/* Of the newest sample, root first. */
static void assert_stack(const char *expected)
{
	char text[256] = "";

	for (size_t part = 0; part < STACK_PARTS; part++) {
		size_t depth;
		const location_id *frames =
			profile_stack(window.profile, last_sample()->parts[part], &depth);

		for (size_t i = 0; i < depth; i++)
			snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%s",
				 *text ? ";" : "",
				 profile_string(
					 window.profile,
					 profile_location(window.profile, frames[i])->function));
	}
	assert_string_equal(text, expected);
}

TEST(the_user_part_comes_first_and_frames_are_counted_by_hit)
{
	begin(1);
	ADD(.record.values = {3, 70}, KERNEL(READ, NOWHERE, ENTRY), USER(WORK, MAIN));
	assert_stack("main;work;entry;[unknown];vfs_read");
	assert_int_equal(profile_weight(window.profile), 70);
	assert_int_equal(window.profile->accounts.recorded, 3);
	assert_int_equal(window.profile->accounts.frames, 15);
	assert_int_equal(window.profile->accounts.unknown_frames, 3);
}

TEST(each_part_is_named_in_its_own_process_and_time)
{
	begin(1);
	ADD(.record = {.taken = {[PART_USER] = {10, 20}, [PART_KERNEL] = {30, 40}},
		       .key = {.pid = 7, .parts[PART_USER].pid = PROCESS}},
	    KERNEL(READ), USER(MAIN));
	assert_int_equal(asked_pid, PROCESS);
	assert_true(asked[PART_USER].first_ns == 10 && asked[PART_USER].last_ns == 20);
	assert_true(asked[PART_KERNEL].first_ns == 30 && asked[PART_KERNEL].last_ns == 40);
	assert_true(asked[PART_USER].leaf_is_exact && !asked[PART_KERNEL].leaf_is_exact);
}

TEST(the_tracer_is_trimmed_only_from_stacks_that_start_in_it)
{
	begin(1);
	ADD(.record.key.parts[PART_KERNEL].flags = PART_UNDER_TRACER,
	    KERNEL(NOWHERE, TRACER, READ));
	assert_stack("vfs_read");
	ADD(.record.key.parts[PART_KERNEL].flags = PART_EXACT_LEAF, KERNEL(TRACER, READ));
	assert_stack("vfs_read;bpf_trace_run2");
	assert_true(asked[PART_KERNEL].leaf_is_exact);
}

TEST(a_probed_function_appears_once_and_so_does_its_caller)
{
	begin(1);
	ADD(.record.key.caller = WORK, KERNEL(READ, READ, ENTRY));
	assert_stack("entry;work;vfs_read");
	ADD(.record.key.caller = ENTRY, KERNEL(READ, ENTRY));
	assert_stack("entry;vfs_read");
	ADD(.record.key.caller = RETURN_TRAMPOLINE, KERNEL(READ, WORK));
	assert_stack("work;vfs_read");
}

TEST(a_part_that_is_full_or_cut_is_marked_at_its_own_root)
{
	begin(1);
	ADD(KERNEL(READ, WORK, READ, WORK), USER(MAIN));
	assert_stack("main;[truncated];work;vfs_read;work;vfs_read");
	ADD(.record.key.parts[PART_USER].flags = PART_CUT, KERNEL(READ), USER(WORK));
	assert_stack("[truncated];work;vfs_read");
	assert_int_equal(window.profile->accounts.truncated, 2);
	assert_int_equal(window.profile->accounts.frames, 7);
	assert_true(window.user_stacks.taken == 2 && window.user_stacks.cut_short == 1);
}

TEST(idle_ticks_are_not_events_unless_they_serve_an_interrupt)
{
	begin(1);
	ADD(.record.key.flags = SAMPLE_IDLE, KERNEL(IDLE));
	ADD(.record.key.flags = SAMPLE_IDLE, KERNEL(SOFTIRQ, IDLE));
	ADD(.record.key.flags = SAMPLE_IDLE, KERNEL(TIMER, IDLE));
	window_add_counters(&window, &(struct bpf_counters){.seen = 3});
	assert_int_equal(window.profile->accounts.seen, 2);
	assert_int_equal(window.profile->accounts.recorded, 2);
	config.idle = true;
	ADD(.record.key.flags = SAMPLE_IDLE, KERNEL(IDLE));
	assert_stack("do_idle");
}

TEST(only_the_labels_that_were_asked_for_are_set)
{
	begin(1);
	config.split = SPLIT_CPU;
	ADD(.record.key = {.pid = PROCESS, .cpu = 0}, KERNEL(READ));
	assert_int_equal(last_sample()->labels[LABEL_PID], 0);
	assert_int_equal(last_sample()->labels[LABEL_CPU], label_from_number(0));
	assert_string_equal(profile_string(window.profile, last_sample()->labels[LABEL_COMM]),
			    "[unnamed]");
}

TEST(parts_of_a_microsecond_carry_over_and_the_clock_becomes_time)
{
	begin(3);
	for (int i = 0; i < 10; i++)
		ADD(.record = {.values = {1, 300}, .key.event = WAIT}, KERNEL(READ));
	assert_int_equal(profile_weight(window.profile), 3);
	ADD(.record.key.event = CLOCK, KERNEL(READ));
	assert_int_equal(profile_weight(window.profile), 10003);
	assert_string_equal(
		profile_string(window.profile, window.profile->events.items[CLOCK].unit),
		"microseconds");
	begin(2);
	ADD(.record.key.event = CLOCK, KERNEL(READ));
	assert_int_equal(profile_weight(window.profile), 1);
}

TEST(every_loss_is_seen_once)
{
	begin(3);
	ADD(.record.key.flags = SAMPLE_UNREADABLE, USER(MAIN));
	assert_stack("[lost: stack unreadable]");
	window_add_loss(&window, PROBE, LOSS_TABLE_FULL, (struct raw_values){10, 10});
	window_add_counters(&window, &(struct bpf_counters){.seen = 11 + 5});
	window_add_misses(&window, SEVERAL_EVENTS, 100);
	assert_stack("[lost: nested]");
	window_add_misses(&window, WAIT, 1000);
	assert_int_equal(profile_weight(window.profile), 111);
	assert_int_equal(profile_lost_events(window.profile), 1111);
	assert_int_equal(window_settle(&window, LOSS_FAILURE), 0);
	assert_int_equal(profile_lost_events(window.profile), 1116);
	assert_int_equal(window.profile->accounts.seen, 1116);
	ADD(KERNEL(READ));
	assert_int_equal(window_settle(&window, LOSS_FAILURE), 1);
}

TEST(a_copied_stack_is_unwound_from_its_stack_pointer)
{
	AUTO_FREE struct copied_sample *copy = calloc(1, sizeof(*copy) + 3);

	begin(1);
	*copy = (struct copied_sample){.time_ns = 5,
				       .weight = 1,
				       .key.parts[PART_KERNEL].depth = 1,
				       .kernel = {READ},
				       .stack_start = 1,
				       .stack_end = 3};
	memcpy(copy->stack, (char[]){IDLE, WORK, MAIN}, 3);

	struct raw_sample sample = raw_sample_of_copy(copy);

	window_add_sample(&window, &sample);
	assert_stack("main;work;vfs_read");
	assert_int_equal(asked[PART_USER].first_ns, 5);
	assert_int_equal(window.profile->accounts.seen, 1);
}

RUN_TESTS(cmocka_unit_test(the_user_part_comes_first_and_frames_are_counted_by_hit),
	  cmocka_unit_test(each_part_is_named_in_its_own_process_and_time),
	  cmocka_unit_test(the_tracer_is_trimmed_only_from_stacks_that_start_in_it),
	  cmocka_unit_test(a_probed_function_appears_once_and_so_does_its_caller),
	  cmocka_unit_test(a_part_that_is_full_or_cut_is_marked_at_its_own_root),
	  cmocka_unit_test(idle_ticks_are_not_events_unless_they_serve_an_interrupt),
	  cmocka_unit_test(only_the_labels_that_were_asked_for_are_set),
	  cmocka_unit_test(parts_of_a_microsecond_carry_over_and_the_clock_becomes_time),
	  cmocka_unit_test(every_loss_is_seen_once),
	  cmocka_unit_test(a_copied_stack_is_unwound_from_its_stack_pointer))
