/* Makes gnuplot's SVG small enough for a page to hold a hundred pictures. */
#pragma once

#include <stdbool.h>

/* Replaces *svg, which is from malloc, by the same picture in about a fifth of the bytes. One with
 * unknown markup stays as it is. False if memory runs out. */
bool svg_compact(char **svg);
