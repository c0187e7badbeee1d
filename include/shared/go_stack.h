/*
 * Words that BPF puts among the return addresses of a Go thread. It cannot tell which function the
 * thread is in, so it offers what may belong to the stack, and userspace decides.
 */
#pragma once

/* Right after the leaf. The next word is the leaf's caller, if the leaf has no frame. */
#define GO_MAYBE_CALLER 0xf0f0607060706001ULL
/* What follows is the stack of the goroutine that the thread may be working for. */
#define GO_MAYBE_GOROUTINE 0xf0f0607060706002ULL
/* Both of them, each with the word after it. */
#define GO_MOST_MARKER_WORDS 4
