/* The statements that become calls. */
#include "reader.h"

#include "limits_of_use.h"

#include <string.h>
#include <strings.h>

/* Without opting in, which loads the kernel, a block gets no more on any GPU. */
#define COLD_SHARED_BYTES (48 * KIB)

static const char *const sync_subject = "a stream, an event that is recorded, or 'device'";

static bool append(const Reader *reader, Steps *steps, const Step *step) {
    if (steps->count == MAX_STEPS)
        return MISTAKE(reader, "the scenario passes the limit of %d operations", MAX_STEPS);
    Step *items = array_grow(steps->items, &steps->capacity, steps->count + 1, sizeof *items);
    if (!items)
        return OUT_OF_MEMORY(reader->error);
    steps->items = items;
    items[steps->count++] = *step;
    return true;
}

static bool take_stream(Reader *reader, Step *step) {
    if (!take_if(reader, "default"))
        return take_known_name(reader, "a stream that is declared above",
                               &reader->scenario->streams, &step->stream);
    step->stream = DEFAULT_STREAM;
    return reader->graph == NONE ||
           MISTAKE(reader, "the default stream cannot be captured into a graph");
}

/* Finds or adds a name, and gives what is known of it. */
static Use *use_of(const Reader *reader, Names *names, Uses *uses, const char *name, int *index) {
    int known = names->count;
    if (!names_add(names, name, index, reader->error))
        return NULL;
    Use *items = array_grow(uses->items, &uses->capacity, (size_t)names->count, sizeof *items);
    if (!items) {
        error_set(reader->error, "out of memory");
        return NULL;
    }
    uses->items = items;
    if (*index == known)
        items[known] = (Use){.line = reader->line, .thread = reader->thread};
    return &items[*index];
}

/* A graph's events are its own. */
static Use *take_event(Reader *reader, Step *step) {
    const char *name = NULL;
    if (!take_stream(reader, step) || !take_new_name(reader, "an event's name", &name))
        return NULL;
    Names *events = &reader->scenario->events;
    if (reader->graph == NONE)
        return use_of(reader, events, &reader->events, name, &step->event);
    Text own = text("%s/%s", reader->graph_names.items[reader->graph], name);
    return use_of(reader, events, &reader->events, own.s, &step->event);
}

static bool read_kernel(Reader *reader, Step *step) {
    step->blocks = 1;
    step->threads = 32;
    return take_stream(reader, step) && take_time(reader, &step->ns);
}

static bool read_copy(Reader *reader, Step *step) {
    static const char *const directions[] = {"h2d", "d2h", "d2d"};
    int direction = 0;
    if (!take_stream(reader, step) ||
        !take_choice(reader, "a direction", directions, 3, &direction))
        return false;
    step->direction = (uint8_t)(COPY_H2D + direction);
    return take_size(reader, 1, LARGEST_COPY, &step->bytes);
}

static bool read_memset(Reader *reader, Step *step) {
    return take_stream(reader, step) && take_size(reader, 1, LARGEST_COPY, &step->bytes);
}

static bool read_record(Reader *reader, Step *step) {
    Use *event = take_event(reader, step);
    if (event)
        event->made = true;
    return event != NULL;
}

static bool read_wait(Reader *reader, Step *step) {
    const Use *event = take_event(reader, step);
    return event &&
           (event->made || reader->graph == NONE ||
            MISTAKE(reader, "in a graph, an event must be recorded above the wait for it"));
}

static bool read_sync(Reader *reader, Step *step) {
    const Scenario *scenario = reader->scenario;
    if (take_if(reader, "device"))
        return true;
    const char *word = take_word(reader);
    step->stream =
        strcasecmp(word, "default") == 0 ? DEFAULT_STREAM : names_find(&scenario->streams, word);
    step->event = names_find(&scenario->events, word);
    if (step->stream != NONE && step->event != NONE)
        return MISTAKE(reader, "'%s' is both a stream and an event: rename one", word);
    if (step->stream != NONE || step->event != NONE)
        return true;
    if (!word[0])
        return UNEXPECTED(reader, sync_subject, word, NULL, 0);
    /* Another thread may record it further down. */
    Use *event = use_of(reader, &reader->scenario->events, &reader->events, word, &step->event);
    if (event)
        event->by_sync = true;
    return event != NULL;
}

static bool read_host(Reader *reader, Step *step) {
    return take_time(reader, &step->ns);
}

static bool read_callback(Reader *reader, Step *step) {
    return take_stream(reader, step) && take_time(reader, &step->ns);
}

static bool read_malloc(Reader *reader, Step *step) {
    const char *name = NULL;
    if (!take_new_name(reader, "a buffer's name", &name) ||
        !take_size(reader, 1, MAX_ALLOCATED, &step->bytes))
        return false;
    Use *buffer = use_of(reader, &reader->scenario->buffers, &reader->buffers, name, &step->buffer);
    if (!buffer)
        return false;
    if (buffer->made || buffer->thread != reader->thread)
        return MISTAKE(reader,
                       buffer->made ? "'%s' is allocated already: free it first"
                                    : "'%s' belongs to another thread",
                       name);
    buffer->made = true;
    buffer->bytes = step->bytes;
    int64_t now = reader->allocated_bytes[reader->thread] += step->bytes;
    reader->most_allocated_bytes[reader->thread] =
        MAX(reader->most_allocated_bytes[reader->thread], now);
    int64_t most = 0;
    for (int t = 0; t < MAX_HOST_THREADS; t++)
        most += reader->most_allocated_bytes[t];
    return most <= MAX_ALLOCATED ||
           MISTAKE(reader, "the scenario passes the limit of %s allocated at once",
                   size_text((double)MAX_ALLOCATED).s);
}

static bool read_free(Reader *reader, Step *step) {
    const Names *names = &reader->scenario->buffers;
    if (!take_known_name(reader, "a buffer from a malloc above", names, &step->buffer))
        return false;
    Use *buffer = &reader->buffers.items[step->buffer];
    if (!buffer->made || buffer->thread != reader->thread)
        return MISTAKE(reader,
                       buffer->made ? "'%s' belongs to another thread" : "'%s' is freed already",
                       names->items[step->buffer]);
    buffer->made = false;
    step->bytes = buffer->bytes;
    reader->allocated_bytes[reader->thread] -= buffer->bytes;
    return true;
}

static bool read_launch(Reader *reader, Step *step) {
    int index = 0;
    if (!take_stream(reader, step) ||
        !take_known_name(reader, "a graph that is defined above", &reader->graph_names, &index))
        return false;
    Graph *graph = &reader->graphs[index];
    if (graph->stream != NONE && (graph->stream != step->stream || graph->thread != step->thread))
        return MISTAKE(reader, "all launches of a graph must share a stream and a thread");
    graph->stream = step->stream;
    graph->thread = step->thread;
    step->nodes = (int)graph->count;
    reader->launched = graph;
    return true;
}

static bool take_waves(Reader *reader, Step *step) {
    const char *word = take_word(reader);
    return (parse_number(word, &step->waves) && step->waves > 0 && step->waves <= 10000) ||
           UNEXPECTED(reader, "a number of waves above 0, up to the limit of 10000", word, NULL, 0);
}

typedef enum { NAME, BLOCKS_OF_GRID, WAVES, THREADS, SMEM, IS_COLD, PAGEABLE, PINNED } Setting;
static const char *const settings[] = {"name", "blocks", "waves",    "threads",
                                       "smem", "cold",   "pageable", "pinned"};

static bool read_setting(Reader *reader, Step *step, Setting setting) {
    if (setting < IS_COLD && !take_equals(reader, settings[setting]))
        return false;
    const char *label = NULL;
    int64_t value = 0;
    bool ok = true;
    switch (setting) {
    case NAME:
        return take_new_name(reader, "a name", &label) &&
               names_add(&reader->scenario->labels, label, &step->label, reader->error);
    case BLOCKS_OF_GRID:
        ok = take_count(reader, "a number of blocks", 1, MAX_BLOCKS_IN_GRID, &value);
        step->blocks = (int)value;
        return ok;
    case WAVES:
        return take_waves(reader, step);
    case THREADS:
        ok = take_count(reader, "a number of threads", 1, 1024, &value);
        step->threads = (int)value;
        return ok;
    case SMEM:
        ok = take_size(reader, 0, MIB, &value);
        step->shared_bytes = (int)value;
        return ok;
    case IS_COLD:
        step->cold = true;
        return reader->graph == NONE ||
               MISTAKE(reader, "a kernel in a graph cannot be cold: building the graph loads it");
    default:
        step->pageable = setting == PAGEABLE;
        return step->direction != COPY_D2D ||
               MISTAKE(reader, "a d2d copy uses no host memory, so it cannot be %s",
                       settings[setting]);
    }
}

static bool read_settings(Reader *reader, Step *step) {
    static const char *const of_copy[] = {"name", "pageable", "pinned"};
    bool copy = step->kind == OP_COPY;
    int count = step->kind == OP_KERNEL ? IS_COLD + 1 : 1;
    bool given[COUNT_OF(settings)] = {false};
    while (peek_word(reader)[0]) {
        int setting = 0;
        if (!take_choice(reader, "the end of the line or a setting", copy ? of_copy : settings,
                         copy ? COUNT_OF(of_copy) : count, &setting))
            return false;
        if (copy && setting != NAME)
            setting += IS_COLD;
        if (given[setting])
            return MISTAKE(reader, "%s is given twice", settings[setting]);
        given[setting] = true;
        if (!read_setting(reader, step, (Setting)setting))
            return false;
    }
    if ((given[BLOCKS_OF_GRID] && given[WAVES]) || (given[PAGEABLE] && given[PINNED]))
        return MISTAKE(reader, "give %s, not both",
                       copy ? "pageable or pinned" : "blocks or waves");
    return !step->cold || step->shared_bytes <= COLD_SHARED_BYTES ||
           MISTAKE(
               reader,
               "a cold kernel has a limit of 48 KiB of shared memory: asking for more loads it");
}

static const struct {
    const char *word;
    OpKind kind;
    bool in_graphs;
    bool (*read)(Reader *reader, Step *step);
} calls[] = {
    {"kernel", OP_KERNEL, true, read_kernel},
    {"copy", OP_COPY, false, read_copy},
    {"memset", OP_MEMSET, false, read_memset},
    {"record", OP_EVENT_RECORD, true, read_record},
    {"wait", OP_EVENT_WAIT, true, read_wait},
    {"sync", OP_SYNC, false, read_sync},
    {"host", OP_HOST_WORK, false, read_host},
    {"callback", OP_CALLBACK, false, read_callback},
    {"malloc", OP_MALLOC, false, read_malloc},
    {"free", OP_FREE, false, read_free},
    {"launch", OP_GRAPH_LAUNCH, false, read_launch},
};
static const char *const other_words[] = {"env", "stream", "expect", "param", "repeat",
                                          "if",  "else",   "thread", "graph", "end"};

bool is_statement(const char *word) {
    for (int i = 0; i < COUNT_OF(calls); i++)
        if (is_keyword(word, calls[i].word))
            return true;
    for (int i = 0; i < COUNT_OF(other_words); i++)
        if (is_keyword(word, other_words[i]))
            return true;
    return false;
}

bool unknown_statement(const Reader *reader, const char *word) {
    const char *all[COUNT_OF(calls) + COUNT_OF(other_words)];
    for (int i = 0; i < COUNT_OF(all); i++)
        all[i] = i < COUNT_OF(calls) ? calls[i].word : other_words[i - COUNT_OF(calls)];
    if (is_statement(word))
        return MISTAKE(reader, "'%s' cannot come from a parameter", word);
    return UNEXPECTED(reader, "a statement such as stream, kernel or copy", word, all,
                      COUNT_OF(all));
}

static bool add_step(Reader *reader, const Step *step) {
    if (step->in_graph)
        return append(reader, &reader->nodes, step);
    bool ok = append(reader, &reader->scenario->steps, step);
    for (int n = 0; ok && n < step->nodes; n++) {
        Step node = reader->nodes.items[reader->launched->first + (size_t)n];
        node.thread = step->thread;
        node.label = node.label == NONE ? step->label : node.label;
        ok = append(reader, &reader->scenario->steps, &node);
    }
    return ok;
}

bool read_statement(Reader *reader) {
    for (int i = 0; i < COUNT_OF(calls); i++) {
        if (!take_if(reader, calls[i].word))
            continue;
        Step step = {.kind = (uint8_t)calls[i].kind,
                     .line = reader->line,
                     .thread = reader->thread,
                     .in_graph = reader->graph != NONE};
        step.stream = step.event = step.buffer = step.label = NONE;
        if (step.in_graph && !calls[i].in_graphs)
            return MISTAKE(reader, "a graph can hold kernel, record and wait, but not %s",
                           calls[i].word);
        return calls[i].read(reader, &step) && read_settings(reader, &step) &&
               add_step(reader, &step);
    }
    if (take_if(reader, "env"))
        return read_env(reader);
    if (take_if(reader, "stream"))
        return read_stream(reader);
    if (take_if(reader, "expect"))
        return read_expectation(reader);
    return !peek_word(reader)[0] || unknown_statement(reader, peek_word(reader));
}

static bool never_recorded(Reader *reader, int event) {
    const Names *events = &reader->scenario->events;
    const Names *streams = &reader->scenario->streams;
    const Use *use = &reader->events.items[event];
    const char *name = events->items[event];
    const char *choices[2] = {NULL, NULL}; /* the nearest so far, and the next to try */
    if (use->by_sync) {
        choices[0] = nearest_word(name, (const char *const *)streams->items, streams->count);
        choices[1] = "device";
        choices[0] = nearest_word(name, choices, 2);
    }
    for (int other = 0; other < events->count; other++) {
        if (reader->events.items[other].made) {
            choices[1] = events->items[other];
            choices[0] = choices[0] ? nearest_word(name, choices, 2) : choices[1];
        }
    }
    reader->line = use->line;
    return UNEXPECTED(reader, use->by_sync ? sync_subject : "an event that is recorded", name,
                      choices, choices[0] != NULL);
}

/* A wait ahead of the record is legal, and orders nothing. With no record at all it is a slip. */
bool check_events(Reader *reader) {
    for (int e = 0; e < reader->scenario->events.count; e++)
        if (!reader->events.items[e].made)
            return never_recorded(reader, e);
    return true;
}
