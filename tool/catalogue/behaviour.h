/* A reported behaviour: a scenario with a broken and a fixed case, and the comment lines on top
 * that describe it (docs/catalogue.md). Start from a zeroed Behaviours. It owns all of it until
 * behaviours_free, which is also safe after a failed read. */
#pragma once

#include "files.h"
#include "scenario/scenario.h"

enum { MAX_BEHAVIOURS = 100 };

typedef enum { BROKEN, FIXED, SIDE_COUNT } Side;
typedef enum { TITLE, LINK, SYMPTOM, FIX, CONTROL, NOTE, SLOWER, FIELD_COUNT } Field;

extern const char *const side_names[SIDE_COUNT], *const field_names[FIELD_COUNT];

typedef struct {
    Text name; /* the file's, without ".scn" */
    Path file;
    char *source;
    Text fields[FIELD_COUNT];
    double slower; /* the least ratio of the broken span to the fixed one, or 0 */
    Pairs settings[SIDE_COUNT];
    Scenario cases[SIDE_COUNT];
} Behaviour;

typedef struct {
    Behaviour *items;
    size_t count, capacity;
} Behaviours;

/* Reads one file, or a folder's .scn files in the order of their names. */
bool behaviours_read(Behaviours *behaviours, const char *file_or_folder, Error *error);
void behaviours_free(Behaviours *behaviours);

/* Fills in the fields and `slower` from the source. */
bool behaviour_read_fields(Behaviour *behaviour, Error *error);

/* Only such a link is ever made one that can be clicked. */
bool is_web_link(const char *link);
