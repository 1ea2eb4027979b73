/* Command-line options as table rows. The variable's value before parsing is the default. */
#pragma once

#include "pairs.h"

typedef enum {
    OPTION_FLAG,    /* bool */
    OPTION_COUNT,   /* int */
    OPTION_TIME,    /* int64_t, nanoseconds */
    OPTION_SIZE,    /* int64_t, bytes */
    OPTION_PATH,    /* const char *, pointing into argv: a folder */
    OPTION_FILE,    /* likewise */
    OPTION_NAME,    /* likewise */
    OPTION_PAIRS,   /* Pairs, which the caller frees. The option may be given many times */
    OPTION_PERCENT, /* double, given as "12.5" or "12.5%" */
} OptionType;

typedef struct {
    const char *name; /* without the dashes, of which one letter takes one */
    OptionType type;
    void *value;
    int64_t low, high; /* --help shows the default only if it lies within these */
    const char *help;
} Option;

typedef struct {
    const char *name;
    const char *about;
    const char *operand; /* the name of the one argument that is no option, or NULL for none */
    const Option *options;
    int option_count;
} Command;

/* Takes "--name value" and "--name=value". A lone "-" is an operand or a value. Returns true if the
 * program should go on. Otherwise it has printed the help, the version or the mistake, and *status
 * is the exit status. */
bool options_parse(const Command *command, int argc, char **argv, const char **operand,
                   int *status);

/* Likewise, for one operand or more. `operands` has room for argc of them. */
bool options_parse_many(const Command *command, int argc, char **argv, const char **operands,
                        int *count, int *status);
