/* Clean-up at the end of a scope. Ownership leaves a scope only through TAKE or take_fd. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Lets `AUTO(destructor) type name` call destructor(name), unless it is NULL. */
#define DEFINE_AUTO(type, destructor) \
	static inline __attribute__((unused)) void destructor##_at_exit(__typeof__(type) *owned) \
	{ \
		int saved_errno = errno; \
		if (*owned) \
			destructor(*owned); \
		errno = saved_errno; \
	}

#define AUTO(destructor) __attribute__((cleanup(destructor##_at_exit)))
#define AUTO_FREE AUTO(free)
#define AUTO_CLOSE AUTO(close)
/* For a struct that is held by value: calls clear(&name). */
#define AUTO_CLEAR(clear) __attribute__((cleanup(clear)))
/* A VEC starts with the pointer to its items. */
#define AUTO_VEC AUTO_FREE

#define TAKE(pointer) \
	({ \
		__auto_type taken_ = (pointer); \
		(pointer) = NULL; \
		taken_; \
	})

DEFINE_AUTO(FILE *, fclose)

static inline void free_at_exit(void *owned)
{
	free(*(void **)owned);
}

static inline void close_at_exit(const int *fd)
{
	int saved_errno = errno;

	if (*fd >= 0)
		close(*fd);
	errno = saved_errno;
}

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
