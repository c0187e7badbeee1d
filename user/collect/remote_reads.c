#include "collect/remote_reads.h"

#include "util/basics.h"
#include "util/scope.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

/* Enough to read a page from swap. The threads after a stuck one wait this long for their turn. */
#define PATIENCE_MS 100

/* A thread would not do: some of these waits ignore SIGKILL, and would keep us from exiting. */
static _Noreturn void be_reader(int walk, int report)
{
	int outcome;

	/* If it is never to end, it must not hold our probes or the pipe that we write to. */
	close_range(0, MIN(walk, report) - 1, 0);
	close_range(MIN(walk, report) + 1, MAX(walk, report) - 1, 0);
	close_range(MAX(walk, report) + 1, ~0U, 0);
	outcome = task_walk_run(walk, NULL) ? 0 : errno;
	_exit(write(report, &outcome, sizeof(outcome)) < 0);
}

/* One thread may be stuck on a page of its own. With two, the whole process is taken to be. */
static void note_stuck(struct remote_reads *reads, struct thread_ids target, __u32 *previous_pid)
{
	reads->stuck[reads->stuck_count++] =
		target.pid == *previous_pid ? WHOLE_PROCESS(target.pid) : target.tid;
	*previous_pid = target.pid;
}

/* False if the reader was stuck in one read, which is now abandoned. */
static bool wait_for_reader(const struct attachments *attachments, int report)
{
	struct remote_reads *reads = &attachments->bpf->bss->remote_reads;
	struct pollfd waits[] = {{report, POLLIN},
				 {ring_buffer__epoll_fd(attachments->copies), POLLIN}};
	uint64_t seen_ns = 0;

	for (__u64 seen = 0;;) {
		if (poll(waits, ARRAY_SIZE(waits), PATIENCE_MS / 10) > 0 && waits[0].revents)
			return true;
		if (waits[1].revents)
			ring_buffer__consume(attachments->copies);

		__u64 read = __atomic_load_n(&reads->under_way, __ATOMIC_SEQ_CST);
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

		if (!read || read != seen) {
			seen = read;
			seen_ns = now_ns;
		} else if (now_ns - seen_ns >= PATIENCE_MS * NS_PER_MS &&
			   __atomic_compare_exchange_n(&reads->under_way, &read, 0, false,
						       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
			return false;
		}
	}
}

enum reader_outcome {
	READER_FINISHED,
	READER_STUCK,
	READER_FAILED,
};

static enum reader_outcome run_reader(const struct attachments *attachments, int walk)
{
	int ends[2], failure = ECHILD;

	if (walk < 0 || pipe2(ends, O_CLOEXEC))
		return READER_FAILED;

	AUTO_CLOSE int report = ends[0];
	pid_t reader = fork();

	if (!reader)
		be_reader(walk, ends[1]);
	close(ends[1]);
	if (reader < 0)
		return READER_FAILED;
	if (!wait_for_reader(attachments, report)) {
		kill(reader, SIGKILL);
		poll(&(struct pollfd){report, POLLIN}, 1, PATIENCE_MS / 10);
		waitpid(reader, NULL, WNOHANG);
		return READER_STUCK;
	}

	bool has_finished = read(report, &failure, sizeof(failure)) > 0 && !failure;

	waitpid(reader, NULL, 0);
	return has_finished ? READER_FINISHED : READER_FAILED;
}

bool remote_reads_visit_tasks(struct attachments *attachments, const struct bpf_program *iterator,
			      struct error *err)
{
	struct remote_reads *reads = &attachments->bpf->bss->remote_reads;
	enum reader_outcome outcome = READER_STUCK;
	__u32 stuck_pid = 0;

	memset(reads->stuck, 0, sizeof(reads->stuck));
	reads->stuck_count = attachments->config->user_stacks ? 0 : MAX_STUCK_THREADS;
	while (outcome == READER_STUCK && reads->stuck_count < MAX_STUCK_THREADS) {
		AUTO_CLOSE int walk = task_walk_open(iterator);

		outcome = run_reader(attachments, walk);
		if (outcome == READER_STUCK)
			note_stuck(reads, reads->target, &stuck_pid);
	}
	if (outcome == READER_FINISHED)
		return true;
	/* It reads nothing now, and so cannot block. */
	reads->stuck_count = MAX_STUCK_THREADS;
	return programs_visit_tasks(iterator, err);
}
