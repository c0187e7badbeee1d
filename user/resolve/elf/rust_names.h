/* Where libiberty's reading of a Rust symbol differs from rustc-demangle's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * libiberty counts through the lifetimes of a `for<'a, ...>` even where it prints nothing, and a
 * symbol can claim any number. What looks like such a count is usually part of an identifier, as
 * in "3CFG11push_assign". This swaps its letter for one that can only be, and gives that letter;
 * or 'G' if nothing had to change, or 0 if none is free.
 */
char rust_hide_binders(char *symbol);

/* Puts that letter back, mends constants and escapes, and adds a suffix such as ".cold". */
bool rust_finish_name(char *name, size_t size, const char *symbol, char binder);
