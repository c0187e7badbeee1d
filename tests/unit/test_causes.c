/* Tells a waker from the bystander of an interrupt, on stacks that a test cannot bring about. */
#include "unit.h"

#include "track/causes.h"

#include <stdio.h>

static struct profile *profile;
static const char *kernel_frames;

__typeof__(name_part) __wrap_name_part;

void __wrap_name_part(const struct namer *namer, const struct raw_sample *sample,
		      enum stack_part part, struct named_part *named)
{
	AUTO_FREE char *copy = strdup(part == PART_KERNEL ? kernel_frames : "main");

	(void)namer, (void)sample;
	for (char *rest = copy; rest && *rest;)
		named->frames[named->depth++] = profile_add_marker(profile, strsep(&rest, ";"));
}

/* Both are root first, and `expected` is what follows [woken by]. */
static void assert_waker(unsigned int flags, const char *frames, const char *expected)
{
	static struct named_part named[STACK_PARTS];
	struct raw_sample waker = {&(struct sample_key){.flags = flags, .comm = "thread"}};
	struct raw_sample wait = {&(struct sample_key){.flags = SAMPLE_WOKEN}, .other = &waker};
	char text[512] = "";
	struct error err;

	profile = profile_new(&err);
	kernel_frames = frames;
	name_cause(&(struct namer){.profile = profile}, &wait, named);
	for (size_t part = PART_CAUSE; part < STACK_PARTS; part++) {
		for (size_t i = 0; i < named[part].depth; i++) {
			string_id name = profile_location(profile, named[part].frames[i])->function;

			snprintf(text + strlen(text), sizeof(text) - strlen(text), ";%s",
				 profile_string(profile, name));
		}
	}
	profile_free(profile);
	assert_string_equal(text + strlen(";" PROFILE_WOKEN_BY ";"), expected);
}

static void assert_thread_did_it(const char *frames)
{
	char expected[512];

	snprintf(expected, sizeof(expected), "thread;main;%s", frames);
	assert_waker(0, frames, expected);
}

TEST(a_thread_is_blamed_for_its_own_work)
{
	assert_thread_did_it("asm_fred_entrypoint_user;do_syscall_64;pipe_write;wake");
	assert_thread_did_it("asm_exc_page_fault;up_read;wake");
	assert_thread_did_it("asm_sysvec_reschedule_ipi;irqentry_exit_to_user_mode;do_exit;wake");
	assert_thread_did_it("udp_sendmsg;do_softirq;handle_softirqs;process_backlog;wake");
}

TEST(an_interrupt_is_cut_at_its_entry)
{
	assert_waker(0, "vfs_read;asm_common_interrupt;common_interrupt;nvme_irq;wake",
		     "[interrupt];asm_common_interrupt;common_interrupt;nvme_irq;wake");
	assert_waker(0, "el0t_64_irq;el0_interrupt;gic_handle_irq;hrtimer_interrupt;wake",
		     "[timer];gic_handle_irq;hrtimer_interrupt;wake");
	assert_waker(0, "handle_softirqs;process_backlog;fred_extint;nvme_irq;wake",
		     "[interrupt];fred_extint;nvme_irq;wake");
	assert_waker(0, "handle_irq_event;nvme_irq;wake",
		     "[interrupt];handle_irq_event;nvme_irq;wake");
}

TEST(a_softirq_is_no_threads_doing_unless_it_sent_the_packet)
{
	assert_waker(0, "asm_common_interrupt;irq_exit_rcu;handle_softirqs;process_backlog;wake",
		     "[softirq];handle_softirqs;process_backlog;wake");
	assert_waker(0, "kthread;run_ksoftirqd;handle_softirqs;process_backlog;wake",
		     "[softirq];handle_softirqs;process_backlog;wake");
	assert_waker(0, "udp_sendmsg;do_softirq;__do_softirq;blk_done_softirq;wake",
		     "[softirq];__do_softirq;blk_done_softirq;wake");
	assert_waker(0, "udp_sendmsg;do_softirq;__do_softirq;call_timer_fn;wake",
		     "[timer];__do_softirq;call_timer_fn;wake");
}

TEST(the_idle_task_wakes_nobody)
{
	assert_waker(SAMPLE_IDLE, "do_idle;wake", "[interrupt];do_idle;wake");
}

TEST(a_thread_without_a_kernel_stack_may_be_a_bystander)
{
	assert_waker(0, "", "[unknown]");
}

RUN_TESTS(cmocka_unit_test(a_thread_is_blamed_for_its_own_work),
	  cmocka_unit_test(an_interrupt_is_cut_at_its_entry),
	  cmocka_unit_test(a_softirq_is_no_threads_doing_unless_it_sent_the_packet),
	  cmocka_unit_test(the_idle_task_wakes_nobody),
	  cmocka_unit_test(a_thread_without_a_kernel_stack_may_be_a_bystander))
