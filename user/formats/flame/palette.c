#include "formats/flame/palette.h"

#include "util/basics.h"

#include <math.h>

#define SHADES 7
#define WHITE_PER_SHADE 0.05

const struct flame_swatch flame_classes[FLAME_CLASS_COUNT] = {
	[FLAME_CORE] = {"Kernel", 0xf7944d},
	[FLAME_MODULE] = {"Module", 0xf2cb3f},
	[FLAME_BPF] = {"BPF", 0xbb94f2},
	[FLAME_USER] = {"User", 0x6cc48f},
	[FLAME_JIT] = {"JIT", 0xb5d651},
	[FLAME_INLINED] = {"Inlined", 0x62c5e3},
	[FLAME_OTHER_CODE] = {"Owner not recorded", 0xe3c088},
	[FLAME_LABEL] = {"Thread or label", 0xa9bbd6},
	[FLAME_MARKER] = {"Marker", 0x7fd3c6},
	[FLAME_UNKNOWN] = {"Unknown or truncated", 0xbdb9b3},
	[FLAME_LOST] = {"Lost", 0xf2788f},
};

const struct flame_swatch flame_changes[FLAME_CHANGE_STEPS] = {
	{"Gone", 0x5b9bec}, {NULL, 0x7db0f0},	{"Shrank", 0x9fc4f2},
	{NULL, 0xc3d7f0},   {"Same", 0xdfdfe1}, {NULL, 0xf3cdc7},
	{"Grew", 0xf5ada3}, {NULL, 0xf38d81},	{"New", 0xee6c5f},
};

enum flame_class flame_class_of(const struct named_frame *frame)
{
	static const enum flame_class of_kind[] = {
		[CODE_NONE] = FLAME_OTHER_CODE, [CODE_CORE] = FLAME_CORE,
		[CODE_MODULE] = FLAME_MODULE,	[CODE_BPF] = FLAME_BPF,
		[CODE_USER] = FLAME_USER,	[CODE_JIT] = FLAME_JIT,
	};

	if (frame->role == ROLE_LABEL)
		return FLAME_LABEL;
	if (frame->role == ROLE_LOST)
		return FLAME_LOST;
	if (frame->role == ROLE_INLINED)
		return FLAME_INLINED;
	if (strstr(frame->name, PROFILE_UNKNOWN) || strstr(frame->name, PROFILE_AMBIGUOUS) ||
	    starts_with(frame->name, PROFILE_TRUNCATED))
		return FLAME_UNKNOWN;
	return frame->is_marker ? FLAME_MARKER : of_kind[frame->kind];
}

static uint32_t lighten(uint32_t colour, double white)
{
	uint32_t mixed = 0;

	for (int shift = 0; shift < 3 * CHAR_BIT; shift += CHAR_BIT) {
		uint8_t channel = (uint8_t)(colour >> shift);

		mixed |= (uint32_t)(channel + (UINT8_MAX - channel) * white) << shift;
	}
	return mixed;
}

uint32_t flame_colour_of(const struct named_frame *frame)
{
	uint32_t sum = 0;

	for (const char *letter = frame->name; *letter; letter++)
		sum += (unsigned char)*letter;
	return lighten(flame_classes[flame_class_of(frame)].colour, sum % SHADES * WHITE_PER_SHADE);
}

uint32_t flame_change_colour(double before, double after)
{
	const int same = FLAME_CHANGE_STEPS / 2;
	double change = before + after > 0 ? (after - before) / (after + before) : 0;
	/* The square root shows modest changes. Only new or gone frames get the last step. */
	int steps = (int)(sqrt(fabs(change)) * same);

	return flame_changes[change < 0 ? same - steps : same + steps].colour;
}
