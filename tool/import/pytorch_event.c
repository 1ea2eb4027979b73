#include "pytorch_event.h"

#include "copy_words.h"
#include "readers.h"

#include <string.h>

typedef struct {
    const char *word;
    size_t length;
    int meaning;
} Word;

#define WORD(word, meaning) {word, sizeof(word) - 1, meaning}

/* Each list ends with what any other word means. */
static const Word event_words[] = {
    WORD("ph", FIELD_PH),   WORD("cat", FIELD_CAT),   WORD("name", FIELD_NAME),
    WORD("pid", FIELD_PID), WORD("tid", FIELD_TID),   WORD("ts", FIELD_TS),
    WORD("dur", FIELD_DUR), WORD("args", FIELD_ARGS), {NULL, 0, FIELD_OTHER}};

static const Word argument_words[] = {
    WORD("External id", FIELD_OPERATOR),
    WORD("correlation", FIELD_CORRELATION),
    WORD("device", FIELD_DEVICE),
    WORD("context", FIELD_CONTEXT),
    WORD("stream", FIELD_STREAM),
    WORD("registers per thread", FIELD_REGISTERS),
    WORD("shared memory", FIELD_SHARED),
    WORD("grid", FIELD_GRID),
    WORD("block", FIELD_BLOCK),
    WORD("bytes", FIELD_BYTES),
    WORD("external id", FIELD_OPERATOR),
    WORD("wait_on_stream", FIELD_RECORD_STREAM),
    WORD("wait_on_cuda_event_record_corr_id", FIELD_RECORD_CORRELATION),
    {NULL, 0, FIELD_OTHER}};

static const Word device_words[] = {WORD("id", FIELD_ID),
                                    WORD("name", FIELD_NAME),
                                    WORD("computeMajor", FIELD_MAJOR),
                                    WORD("computeMinor", FIELD_MINOR),
                                    WORD("numSms", FIELD_SM_COUNT),
                                    WORD("warpSize", FIELD_WARP_SIZE),
                                    WORD("maxThreadsPerBlock", FIELD_THREADS_PER_BLOCK),
                                    WORD("maxThreadsPerMultiprocessor", FIELD_THREADS_PER_SM),
                                    WORD("regsPerMultiprocessor", FIELD_REGISTERS_PER_SM),
                                    WORD("sharedMemPerMultiprocessor", FIELD_SHARED_PER_SM),
                                    WORD("sharedMemPerBlock", FIELD_SHARED_PER_BLOCK),
                                    WORD("sharedMemPerBlockOptin", FIELD_OPT_IN_PER_BLOCK),
                                    {NULL, 0, FIELD_OTHER}};

/* Old versions have the capitals. */
static const Word category_words[] = {
    WORD("kernel", CATEGORY_KERNEL),     WORD("cuda_runtime", CATEGORY_CALL),
    WORD("cuda_driver", CATEGORY_CALL),  WORD("gpu_memcpy", CATEGORY_COPY),
    WORD("gpu_memset", CATEGORY_MEMSET), WORD("cuda_sync", CATEGORY_SYNC),
    WORD("Kernel", CATEGORY_KERNEL),     WORD("Runtime", CATEGORY_CALL),
    WORD("Memcpy", CATEGORY_COPY),       WORD("Memset", CATEGORY_MEMSET),
    {NULL, 0, CATEGORY_IGNORED}};

static int meaning_of(const Word *words, const char *letters, size_t length) {
    while (words->word && (words->length != length || words->word[0] != letters[0] ||
                           memcmp(words->word, letters, length) != 0))
        words++;
    return words->meaning;
}

Field field_named(Scope scope, const char *letters, size_t length) {
    static const Word *const lists[] = {event_words, argument_words, device_words};
    return (Field)meaning_of(lists[scope], letters, length);
}

Category category_named(const char *letters, size_t length) {
    return (Category)meaning_of(category_words, letters, length);
}

/* "None" is -1, which some versions write without its sign. */
static int64_t known(const Event *event, Field field) {
    int64_t value = event->numbers[field];
    return value < 0 || value == UINT32_MAX ? UNKNOWN : value;
}

static int64_t either(const Event *event, Field first, Field second) {
    return known(event, first) != UNKNOWN ? known(event, first) : known(event, second);
}

/* CUPTI leaves both times 0 in a record that it could not complete. */
static int64_t end_of(const Event *event) {
    int64_t start_ns = event->numbers[FIELD_TS];
    int64_t length_ns = event->numbers[FIELD_DUR];
    bool lacks = start_ns == UNKNOWN || length_ns == UNKNOWN || (start_ns == 0 && length_ns == 0);
    return lacks ? UNKNOWN : start_ns + length_ns;
}

/* The pid and tid of work are its device and stream. */
static bool add_work(EventSink *sink, const Event *event, OpKind kind, Error *error) {
    Op op = op_of_kind(kind);
    op.device = either(event, FIELD_DEVICE, FIELD_PID);
    op.stream = either(event, FIELD_STREAM, FIELD_TID);
    op.context = known(event, FIELD_CONTEXT);
    op.correlation = known(event, FIELD_CORRELATION);
    op.start_ns = event->numbers[FIELD_TS];
    op.end_ns = end_of(event);
    op.bytes = event->numbers[FIELD_BYTES] < 0 ? UNKNOWN : event->numbers[FIELD_BYTES];
    if (kind == OP_KERNEL) {
        op.name = event->name;
        op.blocks = shape_product(event->grid);
        op.threads = shape_product(event->block);
        op.registers = known(event, FIELD_REGISTERS);
        op.shared_bytes = known(event, FIELD_SHARED);
    } else if (kind == OP_COPY) {
        op.direction = direction_in_words(event->name);
        op.host_memory = host_memory_in_words(event->name);
    }
    sink->has_fractions |= op.end_ns != UNKNOWN && (op.start_ns % US != 0 || op.end_ns % US != 0);
    return assemble_work(sink->assembler, &op, error);
}

/* By default no event names a sync's stream. A blocking copy, as in .item() and .cpu(), is one
 * operator that copies and then waits for that stream. */
static bool note_blocking_copy(EventSink *sink, const Event *event, Error *error) {
    int64_t caller = known(event, FIELD_OPERATOR);
    SyncRecord sync = sync_record(event->numbers[FIELD_PID], known(event, FIELD_CORRELATION));
    sync.neighbour_correlation = sink->copy_correlation;
    bool follows_copy = caller > 0 && caller == sink->copy_operator;
    sink->copy_operator = starts_with(event->name, "cudaMemcpyAsync") ? caller : 0;
    sink->copy_correlation = sync.correlation;
    return !follows_copy || !starts_with(event->name, "cudaStreamSynchronize") ||
           assemble_sync(sink->assembler, &sync, error);
}

static bool add_call(EventSink *sink, const Event *event, Error *error) {
    const int64_t *numbers = event->numbers;
    HostCall call = {event->name,        numbers[FIELD_PID],
                     numbers[FIELD_TID], known(event, FIELD_CORRELATION),
                     numbers[FIELD_TS],  end_of(event)};
    if (call.thread < 0 && call.thread != UNKNOWN)
        call.thread = (uint32_t)call.thread; /* the low half of a pthread_t, given a sign */
    return assemble_call(sink->assembler, &call, error) && note_blocking_copy(sink, event, error);
}

static bool add_sync(EventSink *sink, const Event *event, Error *error) {
    SyncRecord sync = sync_record(UNKNOWN, known(event, FIELD_CORRELATION));
    sync.device = known(event, FIELD_DEVICE);
    sync.context = known(event, FIELD_CONTEXT);
    sync.stream = known(event, FIELD_STREAM);
    sync.record_correlation = known(event, FIELD_RECORD_CORRELATION);
    sync.record_stream = known(event, FIELD_RECORD_STREAM);
    return assemble_sync(sink->assembler, &sync, error);
}

bool add_event(EventSink *sink, const Event *event, Error *error) {
    switch (event->category) {
    case CATEGORY_KERNEL:
        return add_work(sink, event, OP_KERNEL, error);
    case CATEGORY_COPY:
        return add_work(sink, event, OP_COPY, error);
    case CATEGORY_MEMSET:
        return add_work(sink, event, OP_MEMSET, error);
    case CATEGORY_CALL:
        return add_call(sink, event, error);
    case CATEGORY_SYNC:
        return add_sync(sink, event, error);
    default:
        return true;
    }
}

bool add_device(EventSink *sink, const Event *device, Error *error) {
    const int64_t *numbers = device->numbers;
    GpuRecord record = {numbers[FIELD_ID],
                        {.major = gpu_limit(numbers[FIELD_MAJOR]),
                         .minor = gpu_limit(numbers[FIELD_MINOR]),
                         .sm_count = gpu_limit(numbers[FIELD_SM_COUNT]),
                         .warp_size = gpu_limit(numbers[FIELD_WARP_SIZE]),
                         .threads_per_block = gpu_limit(numbers[FIELD_THREADS_PER_BLOCK]),
                         .threads_per_sm = gpu_limit(numbers[FIELD_THREADS_PER_SM]),
                         .registers_per_sm = gpu_limit(numbers[FIELD_REGISTERS_PER_SM]),
                         .shared_bytes_per_sm = gpu_limit(numbers[FIELD_SHARED_PER_SM]),
                         .shared_bytes_per_block = gpu_limit(
                             either(device, FIELD_OPT_IN_PER_BLOCK, FIELD_SHARED_PER_BLOCK))}};
    snprintf(record.gpu.name, sizeof record.gpu.name, "%s", device->name);
    return assemble_gpu(sink->assembler, &record, error);
}
