/* The value of -e; and after a newline, a --where. fuzz.mk puts a made-up kernel behind it. */
#include "fuzz.h"

#include "collect/diagnosis/diagnosis.h"
#include "collect/perf_open.h"
#include "events/events.h"
#include "events/tracefs.h"
#include "resolve/kernel/kallsyms.h"
#include "util/files.h"

#include <fcntl.h>

__typeof__(tracefs_open) __wrap_tracefs_open;
__typeof__(tracefs_read) __wrap_tracefs_read;
__typeof__(perf_open_on_cpu) __wrap_perf_open_on_cpu;
__typeof__(file_read_number) __wrap_file_read_number;
__typeof__(diagnosis_can_profile) __wrap_diagnosis_can_profile;
__typeof__(kallsyms_read) __wrap_kallsyms_read, __real_kallsyms_read;

int __wrap_tracefs_open(struct error *err)
{
	(void)err;
	return open("/dev/null", O_PATH | O_CLOEXEC);
}

char *__wrap_tracefs_read(int root, const char *path, struct error *err)
{
	(void)root, (void)err;
	if (equals(path, "available_events"))
		return strdup("sched:sched_switch\nsched:sched_waking\nsyscalls:sys_enter_read\n");
	if (equals(path, "available_filter_functions"))
		return strdup("vfs_read\ndo_write.isra.0\nbrd_submit_bio [brd]\n");
	if (ends_with(path, "/format"))
		return strdup(fuzz_event_format);
	return strdup(ends_with(path, "/id") ? "7\n" : "");
}

int __wrap_perf_open_on_cpu(struct perf_event_attr *attr, int cpu)
{
	(void)attr, (void)cpu;
	return open("/dev/null", O_PATH | O_CLOEXEC);
}

/* The type of the kprobe PMU, which says that there are kprobes. */
long __wrap_file_read_number(const char *path, long otherwise)
{
	(void)path, (void)otherwise;
	return 6;
}

bool __wrap_diagnosis_can_profile(struct error *err)
{
	(void)err;
	return true;
}

bool __wrap_kallsyms_read(const struct kallsyms_request *request, struct kallsyms *kallsyms,
			  struct error *err)
{
	FUZZ_FILE file = fuzz_file_new(fuzz_kallsyms, strlen(fuzz_kallsyms));
	struct kallsyms_request made_up = *request;

	made_up.path = file.path;
	return __real_kallsyms_read(&made_up, kallsyms, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = fuzz_text(data, size);
	char *where = text;
	const char *spec = strsep(&where, "\n");
	struct event_request request = {{&spec, 1, 1}, where};
	event_list events = {0};
	struct error err = {0};

	REQUIRE(events_find(&request, NULL, &events, &err) ? events.count
							   : *err.message && !events.count);
	events_clear(&events);
	return 0;
}
