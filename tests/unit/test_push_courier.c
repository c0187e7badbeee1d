#include "unit.h"

#include "deliver/push/courier.h"

#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#define MAX_ATTEMPTS 256
#define PATIENCE_NS (60 * NS_PER_SECOND)

/* A server that answers from a script, and then accepts everything. */
struct script {
	const struct attempt *answers;
	size_t answer_count;
	bool holds_first; /* until `release` */
	bool hangs;
	sem_t entered, release;

	size_t attempts;
	int bodies[MAX_ATTEMPTS];
	uint64_t times_ns[MAX_ATTEMPTS];
	bool saw_signals_open;
};

static void answer(void *context, const struct request_body *body,
		   const _Atomic uint64_t *deadline_ns, struct attempt *attempt)
{
	struct script *script = context;
	size_t number = script->attempts++;
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	script->saw_signals_open |=
		!sigismember(&blocked, SIGINT) || !sigismember(&blocked, SIGPIPE);
	script->bodies[number] = *(const int *)body->data;
	script->times_ns[number] = clock_ns(CLOCK_MONOTONIC);
	sem_post(&script->entered);
	if (script->holds_first && !number)
		sem_wait(&script->release);
	while (script->hangs && clock_ns(CLOCK_MONOTONIC) < *deadline_ns)
		usleep(1000);
	if (script->hangs)
		attempt->result = ATTEMPT_FAILED;
	else if (number < script->answer_count)
		*attempt = script->answers[number];
}

static struct courier *start(struct script *script)
{
	struct error err;

	sem_init(&script->entered, 0, 0);
	sem_init(&script->release, 0, 0);

	struct courier *courier = courier_new(&(struct courier_setup){answer, script}, &err);

	assert_non_null(courier);
	return courier;
}

/* A window whose bodies hold the numbers from `first` on, and each claim `size` bytes. */
static void submit(struct courier *courier, int first, int count, size_t size)
{
	request_bodies bodies = {0};
	struct error err;

	for (int i = 0; i < count; i++) {
		int *number = malloc(sizeof(*number));

		assert_true(VEC_PUSH(&bodies, (struct request_body){number, size}));
		*number = first + i;
	}
	assert_true(courier_submit(courier, &bodies, &err));
}

static void finish(struct courier *courier, uint64_t patience_ns, struct courier_counts expected)
{
	struct courier_counts counts = courier_finish(courier, patience_ns);

	assert_int_equal(counts.delivered, expected.delivered);
	assert_int_equal(counts.refused, expected.refused);
	assert_int_equal(counts.dropped, expected.dropped);
	assert_int_equal(counts.unsent, expected.unsent);
	courier_free(courier);
}

TEST(a_failed_request_is_repeated_and_a_refused_one_is_not)
{
	const struct attempt answers[] = {
		{ATTEMPT_ACCEPTED}, {ATTEMPT_FAILED}, {ATTEMPT_ACCEPTED}, {ATTEMPT_REFUSED}};
	const int expected[] = {0, 1, 1, 2, 3, 4};
	struct script script = {answers, ARRAY_SIZE(answers)};
	struct courier *courier = start(&script);

	submit(courier, 0, 2, 1);
	submit(courier, 2, 2, 1);
	submit(courier, 4, 1, 1);
	finish(courier, PATIENCE_NS, (struct courier_counts){.delivered = 2, .refused = 1});
	assert_int_equal(script.attempts, ARRAY_SIZE(expected));
	assert_memory_equal(script.bodies, expected, sizeof(expected));
	assert_false(script.saw_signals_open);
}

TEST(the_pause_grows_with_each_failure)
{
	const struct attempt answers[] = {{ATTEMPT_FAILED}, {ATTEMPT_FAILED}};
	struct script script = {answers, ARRAY_SIZE(answers)};
	struct courier *courier = start(&script);

	submit(courier, 0, 1, 1);
	for (int i = 0; i < 3; i++)
		sem_wait(&script.entered);
	finish(courier, PATIENCE_NS, (struct courier_counts){.delivered = 1});
	assert_true(script.times_ns[1] - script.times_ns[0] >= 250 * NS_PER_MS);
	assert_true(script.times_ns[2] - script.times_ns[1] >= 500 * NS_PER_MS);
}

TEST(an_outage_loses_nothing_and_the_oldest_goes_first_after_it)
{
	const struct attempt answers[] = {{ATTEMPT_FAILED}, {ATTEMPT_FAILED}};
	const int expected[] = {0, 0, 1, 0, 2};
	struct script script = {answers, ARRAY_SIZE(answers), .holds_first = true};
	struct courier *courier = start(&script);

	for (int i = 0; i < 3; i++)
		submit(courier, i, 1, 1);
	sem_post(&script.release);
	finish(courier, PATIENCE_NS, (struct courier_counts){.delivered = 3});
	assert_memory_equal(script.bodies, expected, sizeof(expected));
}

TEST(a_retry_after_past_the_deadline_ends_the_wait)
{
	const struct attempt answers[] = {{ATTEMPT_FAILED, .retry_after_ns = 100 * PATIENCE_NS}};
	struct script script = {answers, ARRAY_SIZE(answers)};
	struct courier *courier = start(&script);

	submit(courier, 0, 1, 1);
	finish(courier, PATIENCE_NS, (struct courier_counts){.unsent = 1});
	assert_int_equal(script.attempts, 1);
}

/* Holds window 0 in flight while `more` follow it, and checks that only the newest are `kept`. */
static void overfill(int more, size_t size, int kept)
{
	struct script script = {.holds_first = true};
	struct courier *courier = start(&script);

	submit(courier, 0, 1, 1);
	sem_wait(&script.entered);
	for (int i = 1; i <= more; i++)
		submit(courier, i, 1, size);
	sem_post(&script.release);
	finish(courier, PATIENCE_NS,
	       (struct courier_counts){.delivered = 1 + kept, .dropped = more - kept});
	for (int i = 1; i <= kept; i++)
		assert_int_equal(script.bodies[i], more - kept + i);
}

TEST(a_full_queue_drops_its_oldest_windows)
{
	overfill(COURIER_MAX_WINDOWS, 1, COURIER_MAX_WINDOWS);
	overfill(COURIER_MAX_WINDOWS + 7, 1, COURIER_MAX_WINDOWS);
	overfill(10, COURIER_MAX_BYTES / 4, 4);
	overfill(3, 2 * COURIER_MAX_BYTES, 1);
}

TEST(a_hanging_server_is_left_at_the_deadline)
{
	struct script script = {.hangs = true};
	struct courier *courier = start(&script);

	submit(courier, 0, 1, 1);
	sem_wait(&script.entered);
	submit(courier, 1, 1, 1);
	finish(courier, 10 * NS_PER_MS, (struct courier_counts){.unsent = 2});
}

RUN_TESTS(cmocka_unit_test(a_failed_request_is_repeated_and_a_refused_one_is_not),
	  cmocka_unit_test(the_pause_grows_with_each_failure),
	  cmocka_unit_test(an_outage_loses_nothing_and_the_oldest_goes_first_after_it),
	  cmocka_unit_test(a_retry_after_past_the_deadline_ends_the_wait),
	  cmocka_unit_test(a_full_queue_drops_its_oldest_windows),
	  cmocka_unit_test(a_hanging_server_is_left_at_the_deadline))
