/* The bytes of a saved profile, decompressed if they are gzip. */
#pragma once

#include "util/basics.h"
#include "util/error.h"
#include "util/scope.h"

#include <sys/types.h>

/* What a file may grow into: this much, and so many bytes for each of its own. */
#define INPUT_BASE_ALLOWANCE (64 * MIB)
#define INPUT_ALLOWANCE_PER_BYTE 256
#define INPUT_PEEK_SIZE 512

struct input;

/* `name` labels errors, and must outlive the input, as `fd` must. */
struct input *input_from_fd(int fd, const char *name, struct error *err);
void input_close(struct input *input);
DEFINE_AUTO(struct input *, input_close)

const char *input_name(const struct input *input);
/* The first bytes, up to INPUT_PEEK_SIZE of them, and a NUL. input_read() gives them again. */
const char *input_peek(const struct input *input, size_t *size);
/* Like read(2), but a failure sets `err`. */
ssize_t input_read(struct input *input, char *buffer, size_t size, struct error *err);
/* In bytes, for as much of the file as has been read. */
size_t input_allowance(const struct input *input);
