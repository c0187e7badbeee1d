/* C++ and Rust symbols as people write them: qualified, without parameters or hashes. */
#pragma once

#define DEMANGLED_SIZE 4096
/* After the symbol of a stub's target. */
#define PLT_SUFFIX "@plt"

/* Gives `buffer`; or `name` itself, if that is not mangled or would not fit. */
const char *demangle(const char *name, char buffer[DEMANGLED_SIZE]);
