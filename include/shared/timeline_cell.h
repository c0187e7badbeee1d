/* How finely --timeline tells times apart. */
#pragma once

#define TIMELINE_CELL_NS 20000000ULL
