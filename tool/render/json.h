/* JSON text. Each prints `before` as it is, and then its strings as JSON strings. */
#pragma once

#include <stdio.h>

void json_write(FILE *file, const char *before, const char *string);

/* On stdout. */
void json_string(const char *before, const char *string);
void json_member(const char *before, const char *key, const char *value);
