#include "resolve/elf/rust_names.h"

#include "util/basics.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#define BINDER 'G'
/* A count of lifetimes with more base-62 digits than this is not from a compiler. */
#define MAX_BINDER_DIGITS 2
#define LETTERS_OUTSIDE_GRAMMAR "JVZH"
/* With a number, which only keeps the symbol unique. */
#define LLVM_SUFFIX ".llvm."
#define HEX_DIGITS "0123456789abcdef"
#define DIGITS_OF_64_BITS 16
#define LAST_CODE_POINT 0x10ffff
#define FIRST_PRINTABLE_PAST_ASCII 0xa0

static bool may_be_huge_binder(const char *at)
{
	size_t digits = 0;

	while (isalnum((unsigned char)at[1 + digits]))
		digits++;
	return (at[-1] == 'F' || at[-1] == 'D') && digits > MAX_BINDER_DIGITS &&
	       at[1 + digits] == '_';
}

char rust_hide_binders(char *symbol)
{
	const char *spare = LETTERS_OUTSIDE_GRAMMAR;
	char binder = BINDER;

	while (*spare && strchr(symbol, *spare))
		spare++;
	for (char *at = symbol; binder && (at = strchr(at + 1, BINDER));)
		if (may_be_huge_binder(at))
			*at = binder = *spare;
	return binder;
}

static size_t put_utf8(char *to, unsigned long code)
{
	size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

	for (size_t i = length - 1; i; i--, code >>= 6)
		to[i] = (char)(0x80 | (code & 0x3f));
	to[0] = (char)(length == 1 ? code : (0xf00UL >> length) | code);
	return length;
}

/* The character of the escape at `*at`, which this moves past it; or 0. */
static unsigned long take_escape(const char **at)
{
	static const char *const escapes[] = {"@$SP$", "*$BP$", "&$RF$", "<$LT$",
					      ">$GT$", "($LP$", ")$RP$", ",$C$"};
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(escapes); i++) {
		if (starts_with(*at, escapes[i] + 1)) {
			*at += strlen(escapes[i] + 1);
			return (unsigned char)escapes[i][0];
		}
	}
	if (!starts_with(*at, "$u") || !isxdigit((unsigned char)(*at)[2]))
		return 0;

	unsigned long code = strtoul(*at + 2, &end, 16);

	if (*end != '$' || code < ' ' || (code > '~' && code < FIRST_PRINTABLE_PAST_ASCII) ||
	    code > LAST_CODE_POINT)
		return 0;
	*at = end + 1;
	return code;
}

/* In the older scheme, libiberty leaves an identifier as it is from its first letter past ASCII. */
static void decode_escapes(char *name)
{
	char *to = strstr(name, "$u");

	for (const char *at = to; at && *at;) {
		unsigned long code = take_escape(&at);

		if (code) {
			to += put_utf8(to, code);
		} else if (starts_with(at, "..")) {
			*to++ = ':';
			*to++ = ':';
			at += 2;
		} else {
			*to++ = *at++;
		}
	}
	if (to)
		*to = '\0';
}

/* The digit that `symbol` has before these, if it is the same wherever they stand; or 0. */
static char digit_before(const char *symbol, const char *digits, size_t length)
{
	char found = 0;

	for (const char *at = symbol; (at = memmem(at + 1, strlen(at + 1), digits, length));) {
		if (found && found != at[-1])
			return 0;
		found = at[-1];
	}
	return found;
}

/* libiberty prints a constant of over 64 bits one place late: "0x123...f" as "0x23...f_". */
static bool mend_wide_constants(char *name, const char *symbol)
{
	for (char *at = name + 1; (at = strstr(at, "0x"));) {
		size_t digits = strspn(at += 2, HEX_DIGITS);

		if (digits < DIGITS_OF_64_BITS || at[digits] != '_' || !strchr(" <-", at[-3]))
			continue;

		char first = digit_before(symbol, at, digits + 1);

		if (!first)
			return false;
		memmove(at + 1, at, digits);
		*at = first;
	}
	return true;
}

/* The older scheme has dots of its own, up to the hash that ends it. */
static const char *suffix_of(const char *symbol)
{
	const char *end = symbol;

	for (const char *at = symbol; symbol[1] == 'Z' && (at = strstr(at + 1, "17h"));)
		if (strspn(at + 3, HEX_DIGITS) == 16 && at[3 + 16] == 'E')
			end = at;
	return strchrnul(end, '.');
}

bool rust_finish_name(char *name, size_t size, const char *symbol, char binder)
{
	const char *suffix = suffix_of(symbol), *unique = strstr(suffix, LLVM_SUFFIX);

	if (unique &&
	    unique[strlen(LLVM_SUFFIX) + strspn(unique + strlen(LLVM_SUFFIX), "0123456789ABCDEF@")])
		unique = NULL;
	for (char *at = name; (at = strchr(at, binder)); at++)
		*at = BINDER;
	if (!mend_wide_constants(name, symbol))
		return false;
	decode_escapes(name);

	size_t length = strlen(name), kept = unique ? (size_t)(unique - suffix) : strlen(suffix);

	return (size_t)snprintf(name + length, size - length, "%.*s", (int)kept, suffix) <
	       size - length;
}
