#include "resolve/process/proc_maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#define PERMISSIONS "rwxp "

static bool take_number(const char **text, int base, char separator, uint64_t *number)
{
	char *end;

	*number = strtoull(*text, &end, base);
	if (end == *text || (*end && *end != separator))
		return false;
	*text = *end ? end + 1 : end;
	return true;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
bool proc_maps_parse_line(const char *line, struct reported_mapping *mapping)
{
	uint64_t major, minor;

	if (!take_number(&line, 16, '-', &mapping->start) ||
	    !take_number(&line, 16, ' ', &mapping->end) || mapping->start >= mapping->end ||
	    strnlen(line, strlen(PERMISSIONS)) < strlen(PERMISSIONS) || line[2] != 'x')
		return false;
	line += strlen(PERMISSIONS);
	if (!take_number(&line, 16, ' ', &mapping->file_offset) ||
	    !take_number(&line, 16, ':', &major) || !take_number(&line, 16, ' ', &minor) ||
	    !take_number(&line, 10, ' ', &mapping->inode))
		return false;
	mapping->device = makedev((unsigned int)major, (unsigned int)minor);
	mapping->path = line + strspn(line, " ");
	return true;
}
