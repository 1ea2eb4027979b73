/* The state of reading one scenario, and the taking of words from a statement. Only the files of
 * this folder use it. Every function that fails has put the file and line into the error. */
#pragma once

#include "scenario.h"

#include <strings.h>

enum { LONGEST_LINE = 1000, MAX_WORDS = 24, LONGEST_NAME = 63 };

typedef struct {
    size_t first, count; /* in Reader.nodes */
    int stream, thread;  /* where it is launched, or NONE so far */
} Graph;

/* What is known of an event or a buffer, to check the statements that follow. */
typedef struct {
    int line;     /* of an event's first wait */
    bool made;    /* the event is recorded, or the buffer is allocated now */
    bool by_sync; /* that wait is the host's */
    int thread;
    int64_t bytes;
} Use;

typedef struct {
    Use *items;
    size_t capacity;
} Uses;

typedef struct {
    Scenario *scenario;
    Error *error;
    int line;
    char buffer[2 * LONGEST_LINE + 2];
    const char *words[MAX_WORDS];
    int word_count, next;

    int thread, graph; /* whose statements these are; graph is NONE outside one */
    Names graph_names;
    Graph *graphs;
    size_t graph_capacity;
    const Graph *launched; /* by the statement being read */
    Steps nodes;
    Uses events, buffers;
    int64_t allocated_bytes[MAX_HOST_THREADS], most_allocated_bytes[MAX_HOST_THREADS];
    char subjects[MAX_EXPECTATIONS][2][LONGEST_NAME + 1]; /* looked up once all is read */
} Reader;

/* ---- words.c ---- */

void note_mistake(const Reader *reader, const char *format, ...) PRINTF_LIKE(2);
#define MISTAKE(reader, ...) (note_mistake(reader, __VA_ARGS__), false)

/* "expected WHAT, not 'WORD'. Did you mean ...?" `word` is "" at the end of a line. */
void note_unexpected(const Reader *reader, const char *what, const char *word,
                     const char *const *choices, int count);
#define UNEXPECTED(reader, what, word, choices, count)                                             \
    (note_unexpected(reader, what, word, choices, count), false)

/* In either case. The first letter settles most of the many comparisons that a line takes. */
static inline bool is_keyword(const char *word, const char *keyword) {
    enum { CASE_BIT = 'a' ^ 'A' };
    return (word[0] | CASE_BIT) == (keyword[0] | CASE_BIT) && strcasecmp(word, keyword) == 0;
}

/* Splits at blanks. "=" and "==" and "!=" are words of their own. */
bool split_words(Reader *reader, const char *statement);
const char *peek_word(const Reader *reader); /* "" at the end */
const char *take_word(Reader *reader);
Text rest_of_line(const Reader *reader); /* takes nothing */
bool take_if(Reader *reader, const char *keyword);
bool take_end(Reader *reader);
bool take_equals(Reader *reader, const char *key);

bool take_choice(Reader *reader, const char *what, const char *const *choices, int count,
                 int *index);
bool take_new_name(Reader *reader, const char *what, const char **name);
bool take_known_name(Reader *reader, const char *what, const Names *names, int *index);
bool take_count(Reader *reader, const char *what, int64_t low, int64_t high, int64_t *value);
bool take_time(Reader *reader, int64_t *ns);
bool take_size(Reader *reader, int64_t low, int64_t high, int64_t *bytes);

/* ---- statements.c, declarations.c ---- */

/* Any statement but param and those that open or close a block. */
bool read_statement(Reader *reader);
bool is_statement(const char *word);
bool unknown_statement(const Reader *reader, const char *word);
bool check_events(Reader *reader);

bool read_env(Reader *reader);
bool read_stream(Reader *reader);
bool read_expectation(Reader *reader);
bool find_subjects(Reader *reader);
bool open_thread(Reader *reader);
bool open_graph(Reader *reader);
bool close_graph(Reader *reader);
