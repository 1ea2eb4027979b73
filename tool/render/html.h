/* HTML output in which text stays text. */
#pragma once

#include "base.h"

#include <stdio.h>

/* Writes `markup` as it is, but for each "%s", which becomes the next argument, escaped. */
void html(FILE *file, const char *markup, ...) PRINTF_LIKE(2);

/* Writes all up to <body>. The page names its `generator` within its first 200 bytes. */
void html_begin(FILE *file, const char *generator, const char *title, const char *more_style);

/* An <img> that holds the picture itself, in base64, and one that loads it when it is shown. */
void html_picture(FILE *file, const char *title, const char *svg);
void html_linked_picture(FILE *file, const char *title, const char *address);
