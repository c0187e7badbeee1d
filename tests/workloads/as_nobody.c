/* as_nobody CAPABILITIES COMMAND...: runs it as uid 65534, with a hex mask of capabilities. */
#include <grp.h>
#include <linux/capability.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534

static int keep_only(uint64_t wanted)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	uint32_t low = (uint32_t)wanted, high = (uint32_t)(wanted >> 32);
	struct __user_cap_data_struct sets[] = {{low, low, low}, {high, high, high}};
	int failed = (int)syscall(SYS_capset, &header, sets);

	for (int bit = 0; bit <= CAP_LAST_CAP && !failed; bit++)
		if (wanted >> bit & 1)
			failed = prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, bit, 0, 0);
	return failed;
}

int main(int argc, char **argv)
{
	if (argc > 2 && !prctl(PR_SET_KEEPCAPS, 1) && !setgroups(0, NULL) && !setgid(NOBODY) &&
	    !setuid(NOBODY) && !keep_only(strtoull(argv[1], NULL, 16)))
		execvp(argv[2], argv + 2);
	perror("as_nobody");
	return 1;
}
