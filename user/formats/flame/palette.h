/* The colours of flame graphs, as 0xRRGGBB. All are light enough to carry dark text. */
#pragma once

#include "profile/named.h"

enum flame_class {
	FLAME_CORE,
	FLAME_MODULE,
	FLAME_BPF,
	FLAME_USER,
	FLAME_JIT,
	FLAME_INLINED,
	FLAME_OTHER_CODE,
	FLAME_LABEL,
	FLAME_MARKER,
	FLAME_UNKNOWN,
	FLAME_LOST,
	FLAME_CLASS_COUNT,
};

struct flame_swatch {
	const char *label;
	uint32_t colour;
};

extern const struct flame_swatch flame_classes[FLAME_CLASS_COUNT];

enum flame_class flame_class_of(const struct named_frame *frame);
/* Its class's colour, in a shade that depends only on the name, so that neighbours stand apart. */
uint32_t flame_colour_of(const struct named_frame *frame);

/* From "gone" through "same" to "new". The labels of the steps between are NULL. */
#define FLAME_CHANGE_STEPS 9
extern const struct flame_swatch flame_changes[FLAME_CHANGE_STEPS];

/* Takes two shares, or two amounts. changeColour() in page/profile.js is its twin. */
uint32_t flame_change_colour(double before, double after);
