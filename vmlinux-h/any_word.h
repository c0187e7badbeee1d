/* A kernel type that starts with a plain word, through which any word can be loaded. */
#pragma once

struct pt_regs___any_word {
	unsigned long r15;
};
