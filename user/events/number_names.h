/* The names of this architecture's system calls, and of the kernel's error numbers. */
#pragma once

/* Every system call that has a name is below this. */
#define NAMED_SYSCALLS 1024

/* NULL and -1 if there is none. */
const char *syscall_name(long number);
long syscall_number(const char *name);

/* Of positive numbers: "ENOENT" is 2. NULL and 0 if there is none. */
const char *errno_name(int number);
int errno_number(const char *name);
