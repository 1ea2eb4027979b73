/* Turns the bytes of a text file into UTF-8, with iconv. */
#pragma once

#include "base.h"

/* Stands for a NUL, or for bytes that are no character. It is never part of UTF-8. */
#define NOT_TEXT '\xFF'

bool has_utf16_bom(const char *content);

/* The file is UTF-16 if its byte order mark says so, and else UTF-8, in which any byte that is not
 * valid is taken for Windows-1252. *content is from malloc and has a NUL after its *size bytes. It
 * may be replaced, and is the caller's to free even after a failure. */
bool decode_to_utf8(char **content, size_t *size, Error *error);
