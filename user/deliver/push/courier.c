#include "deliver/push/courier.h"

#include "util/scope.h"
#include "util/threads.h"

#include <inttypes.h>
#include <sys/queue.h>

#define FIRST_BACKOFF_NS (500 * NS_PER_MS)
#define LONGEST_BACKOFF_NS (60 * NS_PER_SECOND)
#define NO_DEADLINE UINT64_MAX
#define FAILURES_BEFORE_YIELDING 2

struct window {
	STAILQ_ENTRY(window) link;
	request_bodies bodies;
	uint64_t number; /* from 1, in the order of time */
	size_t bytes;
	size_t answered; /* how many of the bodies need no further attempt */
	bool was_refused;

	/* Of the body that is next. A lone failure is one after the server has taken another. */
	unsigned failures, lone_failures;
	uint64_t accepted_at_failure;
};

struct courier {
	struct courier_setup setup;
	pthread_t thread;
	bool is_running;
	uint64_t submitted;
	_Atomic uint64_t deadline_ns;

	/* The lock guards this group. It is never held while sending or warning. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	STAILQ_HEAD(, window) queue; /* oldest first, without the window that is being sent */
	size_t queued_windows, queued_bytes;
	struct courier_counts counts;

	/* Only the sending thread uses these. */
	uint64_t backoff_ns; /* 0 unless the server is failing */
	uint64_t next_attempt_ns;
	uint64_t server_ready_ns; /* by its Retry-After */
	bool has_hurried;
	uint64_t accepted; /* requests */
	uint64_t yielding; /* the window that lets a later one go first, or 0 */
};

void request_bodies_clear(request_bodies *bodies)
{
	VEC_FOR_EACH(body, bodies)
		free(body->data);
	VEC_FREE(bodies);
}

static void retire(struct window *window, uint64_t *count)
{
	(*count)++;
	request_bodies_clear(&window->bodies);
	free(window);
}

/* The first window after that number, or else the oldest. */
static struct window *take_after(struct courier *courier, uint64_t number)
{
	struct window *window = STAILQ_FIRST(&courier->queue);

	while (window && window->number <= number)
		window = STAILQ_NEXT(window, link);
	if (!window)
		window = STAILQ_FIRST(&courier->queue);
	STAILQ_REMOVE(&courier->queue, window, window, link);
	courier->queued_windows--;
	courier->queued_bytes -= window->bytes;
	return window;
}

static struct window *take_oldest(struct courier *courier)
{
	return take_after(courier, 0);
}

static bool is_overfull(const struct courier *courier)
{
	return courier->queued_windows > COURIER_MAX_WINDOWS ||
	       (courier->queued_windows > 1 && courier->queued_bytes > COURIER_MAX_BYTES);
}

static void enqueue(struct courier *courier, struct window *window)
{
	struct window *before = NULL, *other;

	pthread_mutex_lock(&courier->lock);
	STAILQ_FOREACH(other, &courier->queue, link)
	if (other->number < window->number)
		before = other;
	if (before)
		STAILQ_INSERT_AFTER(&courier->queue, before, window, link);
	else
		STAILQ_INSERT_HEAD(&courier->queue, window, link);
	courier->queued_windows++;
	courier->queued_bytes += window->bytes;

	bool drops = is_overfull(courier);

	while (is_overfull(courier))
		retire(take_oldest(courier), &courier->counts.dropped);

	uint64_t dropped = courier->counts.dropped;

	pthread_cond_signal(&courier->changed);
	pthread_mutex_unlock(&courier->lock);
	if (drops)
		warnings_add(courier->setup.warnings,
			     "the push queue is full; dropped its oldest profile (%" PRIu64
			     " so far)",
			     dropped);
}

static void wait_until(struct courier *courier, uint64_t time_ns)
{
	struct timespec time = clock_deadline(time_ns);

	pthread_cond_clockwait(&courier->changed, &courier->lock, CLOCK_MONOTONIC, &time);
}

/* At exit there is no time to back off, so only the server's Retry-After is obeyed. */
static void hurry(struct courier *courier)
{
	courier->has_hurried = true;
	courier->backoff_ns = MIN(courier->backoff_ns, FIRST_BACKOFF_NS);
	courier->next_attempt_ns = courier->server_ready_ns;
}

/* With the lock held. False once nothing more can be sent. */
static bool await_turn(struct courier *courier)
{
	for (;;) {
		bool is_ending = courier->deadline_ns != NO_DEADLINE;
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (is_ending && !courier->has_hurried)
			hurry(courier);
		if (MAX(now, courier->next_attempt_ns) >= courier->deadline_ns ||
		    (is_ending && !courier->queued_windows))
			return false;
		if (!courier->queued_windows)
			pthread_cond_wait(&courier->changed, &courier->lock);
		else if (now < courier->next_attempt_ns)
			wait_until(courier, courier->next_attempt_ns);
		else
			return true;
	}
}

static struct window *await_window(struct courier *courier)
{
	pthread_mutex_lock(&courier->lock);

	struct window *window = await_turn(courier) ? take_after(courier, courier->yielding) : NULL;

	pthread_mutex_unlock(&courier->lock);
	return window;
}

static void back_off(struct courier *courier, const struct attempt *attempt)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!courier->backoff_ns)
		warnings_add(courier->setup.warnings, "%s%s", attempt->why.message,
			     now < courier->deadline_ns ? "; will retry" : "");
	courier->backoff_ns =
		MIN(MAX(2 * courier->backoff_ns, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);

	/* The clock's low digits are jitter enough to keep a fleet from returning all at once. */
	uint64_t half = courier->backoff_ns / 2;

	courier->server_ready_ns = now + attempt->retry_after_ns;
	courier->next_attempt_ns = MAX(now + half + now % half, courier->server_ready_ns);
}

/*
 * An outage and a request that the server chokes on get the same answers. Only trying another
 * window tells them apart.
 */
static bool is_hopeless(struct courier *courier, struct window *window,
			const struct attempt *attempt)
{
	if (window->failures && window->accepted_at_failure != courier->accepted &&
	    !attempt->is_throttled)
		window->lone_failures++;
	window->accepted_at_failure = courier->accepted;
	if (++window->failures >= FAILURES_BEFORE_YIELDING || courier->yielding)
		courier->yielding = window->number;
	return window->lone_failures >= COURIER_MAX_LONE_FAILURES;
}

static void send_next_body(struct courier *courier, struct window *window)
{
	const struct courier_setup *setup = &courier->setup;
	struct attempt attempt = {0};

	setup->send(setup->context, &window->bodies.items[window->answered], &courier->deadline_ns,
		    &attempt);
	if (attempt.result == ATTEMPT_FAILED) {
		if (!is_hopeless(courier, window, &attempt)) {
			back_off(courier, &attempt);
			return;
		}
		attempt.result = ATTEMPT_REFUSED;
	}
	if (attempt.result == ATTEMPT_REFUSED && !window->was_refused)
		warnings_add(setup->warnings, "%s; that profile is lost", attempt.why.message);
	else if (attempt.result == ATTEMPT_ACCEPTED && courier->backoff_ns)
		warnings_add(setup->warnings, "pushing works again");
	window->was_refused |= attempt.result == ATTEMPT_REFUSED;
	window->answered++;
	window->failures = window->lone_failures = 0;
	courier->accepted += attempt.result == ATTEMPT_ACCEPTED;
	courier->backoff_ns = courier->yielding = 0;
}

static void *deliver(void *context)
{
	struct courier *courier = context;
	struct courier_counts *counts = &courier->counts;
	struct window *window;

	while ((window = await_window(courier))) {
		send_next_body(courier, window);
		if (window->answered < window->bodies.count) {
			enqueue(courier, window);
			continue;
		}
		pthread_mutex_lock(&courier->lock);
		retire(window, window->was_refused ? &counts->refused : &counts->delivered);
		pthread_mutex_unlock(&courier->lock);
	}
	return NULL;
}

static bool start_thread(struct courier *courier, struct error *err)
{
	courier->is_running = thread_start(&courier->thread, deliver, courier);
	return courier->is_running ||
	       error_errno(err, "cannot start the thread that pushes profiles");
}

struct courier *courier_new(const struct courier_setup *setup, struct error *err)
{
	struct courier *courier = malloc(sizeof(*courier));

	if (!courier) {
		error_no_memory(err);
		return NULL;
	}
	*courier = (struct courier){
		.setup = *setup,
		.deadline_ns = NO_DEADLINE,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.queue = STAILQ_HEAD_INITIALIZER(courier->queue),
	};
	return courier;
}

void courier_free(struct courier *courier)
{
	if (courier)
		courier_finish(courier, 0);
	free(courier);
}

bool courier_submit(struct courier *courier, request_bodies *bodies, struct error *err)
{
	if (!courier->is_running && !start_thread(courier, err))
		return false;

	struct window *window = calloc(1, sizeof(*window));

	if (!window)
		return error_no_memory(err);
	window->bodies = *bodies;
	*bodies = (request_bodies){0};
	VEC_FOR_EACH(body, &window->bodies)
		window->bytes += body->size;
	window->number = ++courier->submitted;
	enqueue(courier, window);
	return true;
}

struct courier_counts courier_finish(struct courier *courier, uint64_t patience_ns)
{
	pthread_mutex_lock(&courier->lock);
	courier->deadline_ns = clock_ns(CLOCK_MONOTONIC) + patience_ns;
	pthread_cond_signal(&courier->changed);
	pthread_mutex_unlock(&courier->lock);
	if (courier->is_running)
		pthread_join(courier->thread, NULL);
	courier->is_running = false;
	while (courier->queued_windows)
		retire(take_oldest(courier), &courier->counts.unsent);
	return courier->counts;
}
