/*
 * resolver_timer read|ours|bcc KALLSYMS: times the loading of the file, then lookups of addresses
 * that come as raw 64-bit numbers on standard input. libbpfcc only reads /proc/kallsyms.
 */
#include "kprobe-resolve.h"
#include "util/basics.h"

#include <bcc/bcc_syms.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_ADDRESSES 1000000

struct contender {
	const char *name;
	void *(*load)(const char *path);
	bool (*look_up)(void *loaded, uint64_t address);
	void (*prepare)(void); /* not timed */
};

/* Opened only for its own runs, since it brings 60 MB of LLVM along. */
static struct {
	__typeof__(bcc_symcache_new) *create;
	__typeof__(bcc_symcache_refresh) *refresh;
	__typeof__(bcc_symcache_resolve_no_demangle) *resolve;
} bcc;

static void open_bcc(void)
{
	void *library = dlopen("libbcc.so.0", RTLD_NOW);

	if (!library)
		errx(1, "%s; install libbpfcc-dev", dlerror());
	bcc.create = dlsym(library, "bcc_symcache_new");
	bcc.refresh = dlsym(library, "bcc_symcache_refresh");
	bcc.resolve = dlsym(library, "bcc_symcache_resolve_no_demangle");
}

static void *only_read(const char *path)
{
	static char buffer[64 * KIB];
	FILE *file = fopen(path, "re");

	while (file && fread(buffer, 1, sizeof(buffer), file))
		continue;
	return file;
}

static void *load_ours(const char *path)
{
	return kpr_open(&(struct kpr_options){sizeof(struct kpr_options), .kallsyms = path}, NULL,
			0);
}

static bool look_up_ours(void *resolver, uint64_t address)
{
	struct kpr_symbol symbol;

	return kpr_lookup(resolver, address, 0, &symbol);
}

static void *load_bcc(const char *path __attribute__((unused)))
{
	void *cache = bcc.create(-1, NULL);

	bcc.refresh(cache);
	return cache;
}

static bool look_up_bcc(void *cache, uint64_t address)
{
	struct bcc_symbol symbol;

	return bcc.resolve(cache, address, &symbol) == 0;
}

static void measure(const struct contender *contender, const char *path)
{
	static uint64_t addresses[MOST_ADDRESSES];
	size_t count = fread(addresses, sizeof(*addresses), MOST_ADDRESSES, stdin), named = 0;
	uint64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	void *loaded = contender->load(path);
	uint64_t ready = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (!loaded)
		errx(1, "cannot load %s", path);
	for (size_t i = 0; contender->look_up && i < count; i++)
		named += contender->look_up(loaded, addresses[i]);
	printf("%ju %ju %zu\n", (uintmax_t)(ready - began),
	       (uintmax_t)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - ready), named);
}

int main(int argc, char **argv)
{
	static const struct contender contenders[] = {
		{"read", only_read},
		{"ours", load_ours, look_up_ours},
		{"bcc", load_bcc, look_up_bcc, open_bcc},
	};

	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(contenders); i++) {
		if (equals(argv[1], contenders[i].name)) {
			if (contenders[i].prepare)
				contenders[i].prepare();
			measure(&contenders[i], argv[2]);
			return 0;
		}
	}
	errx(2, "usage: resolver_timer read|ours|bcc KALLSYMS");
}
