#include "resolve/elf/demangle.h"

#include "resolve/elf/rust_names.h"
#include "util/basics.h"

#include <setjmp.h>
#include <stdio.h>

#define HAVE_DECL_BASENAME 1
/* Debian has it in a folder, and Red Hat's binutils-devel does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* Three more back references can triple the search. Under 0.1% of real names have more. */
#define MAX_REFERENCES_WITH_PACKS 24
#define BASE_36_DIGITS "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"

typedef int demangler_fn(const char *name, int options, demangle_callbackref emit, void *output);

struct output {
	char *text;
	size_t length;
	jmp_buf full;
};

/* Back references let a short name expand exponentially, and only longjmp() stops libiberty. */
static void append(const char *piece, size_t length, void *context)
{
	struct output *output = context;

	/* An empty Rust identifier comes as NULL. */
	if (!length)
		return;
	if (length >= DEMANGLED_SIZE - output->length)
		longjmp(output->full, 1);
	memcpy(output->text + output->length, piece, length);
	output->length += length;
	output->text[output->length] = '\0';
}

static bool try_demangler(demangler_fn *demangler, const char *name, char *buffer)
{
	struct output output = {.text = buffer};

	if (setjmp(output.full))
		return false;
	return demangler(name, DMGL_NO_OPTS, append, &output) && output.length;
}

static bool try_rust(const char *name, char *buffer)
{
	char hidden[DEMANGLED_SIZE], binder = 'G';

	memcpy(hidden, name, strlen(name) + 1);
	if (starts_with(name, "_R"))
		binder = rust_hide_binders(hidden);
	return binder && try_demangler(rust_demangle_callback, hidden, buffer) &&
	       rust_finish_name(buffer, DEMANGLED_SIZE, name, binder);
}

/* libiberty searches a C++ pack expansion through every back reference before it prints. */
static size_t length_without_endless_search(const char *name)
{
	size_t references = 0, at = 0;
	bool has_pack = false;

	for (const char *rest = name; *rest; rest = name + ++at) {
		has_pack |= starts_with(rest, "Dp") || starts_with(rest, "sp") ||
			    starts_with(rest, "sZ");
		references += *rest == 'S' && rest[1 + strspn(rest + 1, BASE_36_DIGITS)] == '_';
		if (has_pack && references > MAX_REFERENCES_WITH_PACKS)
			break;
	}
	return at;
}

/* A cut among the parameters changes nothing, as they are not read. One before them is an error. */
static bool try_cpp(const char *name, char *buffer)
{
	char head[DEMANGLED_SIZE];

	snprintf(head, sizeof(head), "%.*s", (int)length_without_endless_search(name), name);
	return try_demangler(cplus_demangle_v3_callback, head, buffer);
}

static const char *demangle_symbol(const char *name, char *buffer)
{
	bool is_itanium = starts_with(name, "_Z");

	if (!is_itanium && !starts_with(name, "_R"))
		return name;
	if (strnlen(name, DEMANGLED_SIZE) == DEMANGLED_SIZE)
		return name;
	/* Rust first: its older scheme is also valid C++, with escapes and a hash left in. */
	return try_rust(name, buffer) || (is_itanium && try_cpp(name, buffer)) ? buffer : name;
}

const char *demangle(const char *name, char buffer[DEMANGLED_SIZE])
{
	char target[DEMANGLED_SIZE];
	size_t length = strlen(name) - strlen(PLT_SUFFIX);

	if (!ends_with(name, PLT_SUFFIX) || length >= sizeof(target))
		return demangle_symbol(name, buffer);
	memcpy(target, name, length);
	target[length] = '\0';
	if (demangle_symbol(target, buffer) != buffer ||
	    strlen(buffer) + sizeof(PLT_SUFFIX) > DEMANGLED_SIZE)
		return name;
	memcpy(buffer + strlen(buffer), PLT_SUFFIX, sizeof(PLT_SUFFIX));
	return buffer;
}
