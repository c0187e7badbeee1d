#include "collect/cpus.h"

#include "util/basics.h"
#include "util/files.h"
#include "util/scope.h"

#include <ctype.h>

/* Above the kernel's own NR_CPUS, and within a sample's 16 bits. */
#define LARGEST_CPU 16383

static bool read_cpu(const char **text, long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtol(*text, &end, 10);
	*text = end;
	return *cpu <= LARGEST_CPU;
}

static bool read_range(const char **text, long *first, long *last)
{
	if (!read_cpu(text, first))
		return false;
	*last = *first;
	if (**text != '-')
		return true;
	++*text;
	return read_cpu(text, last) && *last >= *first;
}

bool cpus_parse(const char *text, id_list *cpus, struct error *err)
{
	bool is_listed[LARGEST_CPU + 1] = {0};

	VEC_FOR_EACH(cpu, cpus)
		is_listed[*cpu] = true;
	for (const char *rest = text;; rest++) {
		long first, last;

		if (!read_range(&rest, &first, &last) || (*rest && !strchr(",\n", *rest)))
			return error_usage(err, "'%s' is not a list of CPUs; write it as 0-3,8",
					   text);
		for (int cpu = (int)first; cpu <= last; cpu++) {
			if (!is_listed[cpu] && !VEC_PUSH(cpus, cpu))
				return error_no_memory(err);
			is_listed[cpu] = true;
		}
		if (*rest != ',')
			return true;
	}
}

bool cpus_online(id_list *cpus, struct error *err)
{
	AUTO_FREE char *text = file_read("/sys/devices/system/cpu/online", 64 * KIB, NULL, err);

	return text && cpus_parse(text, cpus, err);
}

bool id_list_has(const id_list *ids, int id)
{
	VEC_FOR_EACH(listed, ids)
		if (*listed == id)
			return true;
	return false;
}
