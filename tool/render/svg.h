/* Writes one of gnuplot's SVG pictures again, at about a sixth of its size. gnuplot repeats the
 * whole style around each box and label, and a report's page holds a hundred pictures. */
#pragma once

#include <stdio.h>

/* It looks the same, to a tenth of a pixel. A picture with an element or an attribute that is not
 * known here, as from a later gnuplot, is written as it is. */
void svg_write_compact(FILE *file, const char *svg);
