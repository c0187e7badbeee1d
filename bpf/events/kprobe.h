/* -e kprobe:FUNCTION, by either way of attaching. */
#pragma once

#include "core/hit.h"

static __noinline int kprobe_hit(void *ctx)
{
	if (is_wanted())
		profile_hit(ctx, (struct hit){TRIGGER_KPROBE, bpf_get_attach_cookie(ctx), 1});
	return 0;
}

SEC("kprobe")
int on_kprobe(void *ctx)
{
	return kprobe_hit(ctx);
}

SEC("kprobe.multi")
int on_kprobe_multi(void *ctx)
{
	return kprobe_hit(ctx);
}
