#include "collect/diagnosis/kernel_minimums.h"

#include "arch/arch.h"
#include "util/basics.h"

#include <string.h>

/* Before this release, a value of an array map cannot be larger than kmalloc's limit. */
#define FIRST_WITH_LARGE_VALUES "6.0"
#define LARGEST_OLD_VALUE (4 * MIB)
/* Stacks of sleeping threads are copied by an iterator that sleeps. */
#define FIRST_WITH_SLEEPING_ITERATORS "5.18"

struct need {
	const char *subject, *minimum;
};

static void raise_need(struct need *need, const char *subject, const char *minimum)
{
	if (minimum && strverscmp(minimum, need->minimum) > 0)
		*need = (struct need){subject, minimum};
}

void minimum_explain(const char *subject, const char *minimum, const char *release,
		     struct error *err)
{
	char name[32];

	if (!minimum || strverscmp(release, minimum) >= 0)
		return;
	snprintf(name, sizeof(name), "Linux %s", minimum);
	if (!strstr(err->message, name))
		error_set(err, "%s; %s needs %s or later, and this is %s", err->message, subject,
			  name, release);
}

void minimum_explain_run(const struct collect_config *config, const char *release,
			 struct error *err)
{
	struct need need = {"profiling on this architecture", arch_native()->needs_linux};

	VEC_FOR_EACH(event, &config->events)
		raise_need(&need, event->name, event->kind->needs_linux);
	if (config->user_stack_bytes && any_event_has(config, EVENT_CALLS))
		raise_need(&need, "--user-unwinder dwarf for calls", FIRST_WITH_SLEEPING_ITERATORS);
	if (config->map_bytes > LARGEST_OLD_VALUE)
		raise_need(&need, "--map-size above 4M", FIRST_WITH_LARGE_VALUES);
	if (config->during)
		raise_need(&need, "--during", FIRST_WITH_LARGE_VALUES);
	minimum_explain(need.subject, need.minimum, release, err);
}
