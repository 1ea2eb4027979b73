/* The sentences with which both the terminal and the page answer. */
#pragma once

#include "report.h"

enum { MAX_SENTENCES = 24 };

typedef struct {
    Text items[MAX_SENTENCES];
    const char *experiments[MAX_SENTENCES]; /* where each is shown, or NULL. The sweep owns them */
    int count, left_out;
} Sentences;

#define STREAMS_HEADING "What this GPU does with streams"
#define DIFFERENCES_HEADING "What differs from the expected"

Text health_headline(const Health *health); /* "Health: fine" */

/* What passed, as one item per subject. Start with *at = 0, and go on until it returns false. */
bool next_passed(const Health *health, size_t *at, HealthItem *passed);

void add_sentence(Sentences *sentences, const char *experiment,
                  Text sentence); /* unless it is "" */
void describe_streams(const StoredSweep *sweep, Sentences *sentences);
void describe_differences(const Report *report, Sentences *sentences);

Text verdict_tally(const StoredSweep *sweep); /* "21 confirmed, 1 not seen" */
