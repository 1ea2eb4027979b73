/* A plot on the page, with its caption and the links to its files. */
#pragma once

#include "report_page.h"

void figure_put(FILE *file, Page *page, const StoredResults *stored, size_t row);

/* Without the caption, for a plot that the text around it describes. */
void figure_put_bare(FILE *file, Page *page, const StoredResults *stored, size_t row);
