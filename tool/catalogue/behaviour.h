/* A reported behaviour: a scenario with a broken and a fixed case, and the comment lines on top
 * that describe it (docs/catalogue.md). Start from a zeroed Behaviours. It owns all of it until
 * behaviours_free, which is also safe after a failed read. */
#pragma once

#include "files.h"
#include "scenario/scenario.h"

enum { MAX_BEHAVIOURS = 100 };

typedef enum { CASE_BROKEN, CASE_FIXED, CASE_COUNT } CaseKind;
typedef enum {
    FIELD_TITLE,
    FIELD_LINK,
    FIELD_SYMPTOM,
    FIELD_FIX,
    FIELD_CONTROL,
    FIELD_NOTE,
    FIELD_SLOWER,
    FIELD_COUNT
} BehaviourField;

extern const char *const case_names[CASE_COUNT], *const field_names[FIELD_COUNT];

typedef struct {
    Text name; /* the file's, without ".scn" */
    Path file;
    char *source;
    Text fields[FIELD_COUNT];
    double slower; /* the minimum ratio of the broken span to the fixed one, or 0 */
    Pairs settings[CASE_COUNT];
    Scenario cases[CASE_COUNT];
} Behaviour;

typedef struct {
    Behaviour *items;
    size_t count, capacity;
} Behaviours;

/* Reads one file, or a folder's .scn files in the order of their names. */
bool behaviours_read(Behaviours *behaviours, const char *file_or_folder, Error *error);
void behaviours_free(Behaviours *behaviours);

/* Fills in the fields and `slower` from the "# key: text" lines on top of the source. */
bool behaviour_read_fields(Behaviour *behaviour, Error *error);

/* "As reported", "With the fix" or, if the field `control` is not empty, "Control". */
const char *case_label(CaseKind kind, const char *control);

/* Only such a link is ever made one that can be clicked. */
bool is_web_link(const char *link);
