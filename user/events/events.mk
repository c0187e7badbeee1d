# The target's system calls, from its kernel headers. Two of the macros there are no calls.
GENERATED += $(GEN)/syscall_names.inc
$(GEN)/syscall_names.inc:
	$(call step,GEN)$(CC) $(CPPFLAGS) -E -dM -include asm/unistd.h -x c /dev/null | \
		sed -n '/_syscalls \|_arch_specific_/d; s/^#define __NR_\([a-z0-9_]*\) .*/SYSCALL(\1)/p' | \
		sort > $@ && test -s $@
