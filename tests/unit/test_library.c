#include "unit.h"

#include "kprobe-resolve.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS 8
#define FUNCTIONS 2000
#define FUNCTION_SIZE 16

static char path[32];
static int kallsyms_fd;

static struct kpr_options write_kallsyms(void)
{
	kallsyms_fd = memfd_create("kallsyms", MFD_CLOEXEC);
	dprintf(kallsyms_fd, "0 T _stext\n%x T _etext\n", FUNCTIONS * FUNCTION_SIZE);
	for (int i = 0; i < FUNCTIONS; i++)
		dprintf(kallsyms_fd, "%x t f%d\n", i * FUNCTION_SIZE, i);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", kallsyms_fd);
	return (struct kpr_options){.size = sizeof(struct kpr_options), .kallsyms = path};
}

/* Gives the resolver if every answer was right. */
static void *look_up_everything(void *resolver)
{
	for (unsigned int address = 0; address < FUNCTIONS * FUNCTION_SIZE; address++) {
		struct kpr_symbol symbol;
		char name[16];

		snprintf(name, sizeof(name), "f%u", address / FUNCTION_SIZE);
		if (!kpr_lookup(resolver, address, 0, &symbol) || strcmp(symbol.name, name) != 0 ||
		    symbol.offset != address % FUNCTION_SIZE)
			return NULL;
	}
	return resolver;
}

TEST(many_threads_look_up_at_once)
{
	struct kpr_options options = write_kallsyms();
	struct kpr_resolver *resolver = kpr_open(&options, NULL, 0);
	pthread_t threads[THREADS];
	void *result;

	close(kallsyms_fd);
	assert_non_null(resolver);
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, look_up_everything, resolver),
				 0);
	for (int i = 0; i < THREADS; i++) {
		assert_int_equal(pthread_join(threads[i], &result), 0);
		assert_ptr_equal(result, resolver);
	}
	assert_string_equal(kpr_segment_at(resolver, 0)->owner, "kernel");
	assert_null(kpr_segment_at(resolver, 1));
	kpr_close(resolver);
}

TEST(options_from_a_later_version_work_unless_a_new_one_is_set)
{
	struct {
		struct kpr_options known;
		uint64_t later;
	} options = {write_kallsyms()};
	char error[KPR_ERROR_SIZE];

	options.known.size = sizeof(options);

	struct kpr_resolver *resolver = kpr_open(&options.known, error, sizeof(error));

	assert_non_null(resolver);
	kpr_close(resolver);
	options.later = 1;
	assert_null(kpr_open(&options.known, error, sizeof(error)));
	assert_contains(error, "does not know");
	close(kallsyms_fd);
}

TEST(an_error_is_cut_to_fit)
{
	char error[sizeof("kpr_options.size")];

	assert_null(kpr_open(&(struct kpr_options){0}, error, sizeof(error)));
	assert_string_equal(error, "kpr_options.size");
	kpr_close(NULL);
}

RUN_TESTS(cmocka_unit_test(many_threads_look_up_at_once),
	  cmocka_unit_test(options_from_a_later_version_work_unless_a_new_one_is_set),
	  cmocka_unit_test(an_error_is_cut_to_fit))
