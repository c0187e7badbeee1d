/* What the fuzz targets share. Each fuzz_NAME.c is one libFuzzer target. */
#pragma once

#include "kprobe-resolve.h"
#include "util/basics.h"
#include "util/scope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What must hold whatever the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void fuzz_fail(const char *file, int line, const char *condition);

/* The bytes up to any NUL, as a string for the caller to free. */
char *fuzz_text(const uint8_t *data, size_t size);

/* The bytes as a file in memory. */
struct fuzz_file {
	int fd;
	char path[32];
};

struct fuzz_file fuzz_file_new(const void *data, size_t size);
void fuzz_file_close(const struct fuzz_file *file);
#define FUZZ_FILE __attribute__((cleanup(fuzz_file_close))) struct fuzz_file

/* A tracepoint's format file with a field of each kind, and a kallsyms with code of each kind. */
extern const char fuzz_event_format[], fuzz_kallsyms[];

/* Opens a resolver, and checks that its segments and its answers agree. */
void fuzz_resolver(struct kpr_options options);
/* Reads a profile, draws it in every format, and checks that pprof gives it back. */
void fuzz_profile(const uint8_t *data, size_t size);
