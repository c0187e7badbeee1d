/*
 * The head of struct pt_regs, which is user ABI and so needs no BTF. Each architecture's file has:
 * - REG_*, the places of registers in it, and FRAME_RETURN_OFFSET, of a frame's return address;
 * - in_user_mode(), and return_address_at_entry() for a function that has just been entered, with
 *   user_return_address_at_entry() for one in user code;
 * - CALL_PUSHES_BYTES, by which a call lowers the stack pointer;
 * - ARCH_FUNCTION_ARGUMENTS, ARCH_FUNCTION_RESULT and ARCH_SYSCALL_ARGUMENTS, which are places too;
 * - ARCH_SYSCALL_FIELD, where vmlinux-h/memory.h's pt_regs has the system call's number, and the
 *   numbers ARCH_MREMAP and ARCH_MREMAP_32_BIT;
 * - ARCH_IN_32_BIT_SYSCALL(task), if user/arch/ says that it tells_32_bit_syscalls;
 * - ARCH_SAVED_FRAME_RECORD(task), where a thread that is off its CPU returns to the scheduler
 *   from; KERNEL_FRAME_*_OFFSET, the places in such a record; and KERNEL_ADDRESS_BITS, which
 *   replace the signature in a return address;
 * - optionally ARCH_PLAIN_USER_MODE, the REG_MODE of processes whose frames we walk ourselves;
 * - optionally ARCH_FRAMES_BEFORE_RECORD, that the kernel's stack of such a thread starts with;
 * - optionally ARCH_PERF_REGISTER_WORDS, if perf gives more registers than REG_COUNT;
 * - optionally ARCH_HAS_BACK_CHAIN, and ARCH_CHAIN_HAS_LINK_REGISTER if the kernel's walker puts
 *   that register second;
 * - optionally ARCH_FINDS_ENTRY_REGISTERS, with find_entry_registers(), to do without BTF;
 * - optionally ARCH_GO_GOROUTINE(task) and ARCH_GO_RETURN_ADDRESS(sp, link), of a function without
 *   a frame, for stacks/go_stack.h; and where C code may lack frame pointers,
 *   ARCH_GO_CALLBACK_FRAME, the size of cgocallback()'s frame; and where it may overwrite the
 *   goroutine's register, ARCH_GO_THREAD_LOCALS_END(task);
 * - optionally ARCH_GO_LEAVES_STALE_FRAMES, if Go may move a stack and not its frame pointers;
 * - optionally ARCH_ORDERS_STORES, if other CPUs see plain stores in their order;
 * - optionally ARCH_HAS_ORC, for the cached unwinder.
 */
#pragma once

#include "core/environment.h"
#include "shared/collector_abi.h"

#if !__has_include(ARCH_HEADER)
#error "kprobe-prof profiles x86-64, arm64, s390x and ppc64le"
#endif
#include ARCH_HEADER

struct registers {
	__u64 word[REG_COUNT];
};

/* What a perf_event program is given. */
struct perf_context {
	struct registers registers;
#ifdef ARCH_PERF_REGISTER_WORDS
	__u64 other_registers[ARCH_PERF_REGISTER_WORDS - REG_COUNT];
#endif
	__u64 period;
};
