/* --where and --weight, compiled against one tracepoint's format. */
#pragma once

#include <linux/types.h>

struct field_program {
	__u32 test_count;
};
