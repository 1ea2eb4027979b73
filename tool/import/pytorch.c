/* Follows the JSON of PyTorch's profiler as it streams past, and keeps one event at a time. */
#include "readers.h"

#ifdef HAVE_YAJL
#include "decimal.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* ---- The members that are read ---- */

/* Of an event or a device. Times are in ns, and what it lacks is UNKNOWN. */
typedef struct {
    int64_t ts, dur, pid, tid;
    int64_t device, context, stream, correlation, operator_id, record_stream, record_correlation;
    int64_t grid[3], block[3], registers, shared_bytes, bytes;
    int64_t major, minor, sm_count, warp_size, threads_per_block, threads_per_sm, registers_per_sm;
    int64_t shared_per_sm, shared_per_block, opt_in_per_block;
} PytorchNumbers;

typedef enum {
    MEMBER_IGNORED,
    MEMBER_PHASE,
    MEMBER_CATEGORY,
    MEMBER_NAME,
    MEMBER_ARGS,
    MEMBER_SHAPE, /* from here on, they have a place in PytorchNumbers */
    MEMBER_TIME,
    MEMBER_ID,
    MEMBER_NUMBER
} PytorchMemberType;

/* Each table ends with a row for any other key. */
typedef struct {
    const char *key;
    int meaning; /* a PytorchMemberType, or a category's OpKind */
    size_t offset;
} PytorchKey;

#define OFFSET(field) offsetof(PytorchNumbers, field)
static const PytorchKey ignored = {NULL, MEMBER_IGNORED, 0};
static const PytorchKey event_keys[] = {
    {"ph", MEMBER_PHASE, 0},           {"cat", MEMBER_CATEGORY, 0},
    {"name", MEMBER_NAME, 0},          {"pid", MEMBER_ID, OFFSET(pid)},
    {"tid", MEMBER_ID, OFFSET(tid)},   {"ts", MEMBER_TIME, OFFSET(ts)},
    {"dur", MEMBER_TIME, OFFSET(dur)}, {"args", MEMBER_ARGS, 0},
    {NULL, MEMBER_IGNORED, 0}};

static const PytorchKey argument_keys[] = {
    {"External id", MEMBER_NUMBER, OFFSET(operator_id)},
    {"correlation", MEMBER_NUMBER, OFFSET(correlation)},
    {"device", MEMBER_NUMBER, OFFSET(device)},
    {"context", MEMBER_NUMBER, OFFSET(context)},
    {"stream", MEMBER_NUMBER, OFFSET(stream)},
    {"registers per thread", MEMBER_NUMBER, OFFSET(registers)},
    {"shared memory", MEMBER_NUMBER, OFFSET(shared_bytes)},
    {"grid", MEMBER_SHAPE, OFFSET(grid)},
    {"block", MEMBER_SHAPE, OFFSET(block)},
    {"bytes", MEMBER_NUMBER, OFFSET(bytes)},
    {"external id", MEMBER_NUMBER, OFFSET(operator_id)},
    {"wait_on_stream", MEMBER_NUMBER, OFFSET(record_stream)},
    {"wait_on_cuda_event_record_corr_id", MEMBER_NUMBER, OFFSET(record_correlation)},
    {NULL, MEMBER_IGNORED, 0}};

static const PytorchKey device_keys[] = {
    {"id", MEMBER_NUMBER, OFFSET(device)},
    {"name", MEMBER_NAME, 0},
    {"computeMajor", MEMBER_NUMBER, OFFSET(major)},
    {"computeMinor", MEMBER_NUMBER, OFFSET(minor)},
    {"numSms", MEMBER_NUMBER, OFFSET(sm_count)},
    {"warpSize", MEMBER_NUMBER, OFFSET(warp_size)},
    {"maxThreadsPerBlock", MEMBER_NUMBER, OFFSET(threads_per_block)},
    {"maxThreadsPerMultiprocessor", MEMBER_NUMBER, OFFSET(threads_per_sm)},
    {"regsPerMultiprocessor", MEMBER_NUMBER, OFFSET(registers_per_sm)},
    {"sharedMemPerMultiprocessor", MEMBER_NUMBER, OFFSET(shared_per_sm)},
    {"sharedMemPerBlock", MEMBER_NUMBER, OFFSET(shared_per_block)},
    {"sharedMemPerBlockOptin", MEMBER_NUMBER, OFFSET(opt_in_per_block)},
    {NULL, MEMBER_IGNORED, 0}};

/* Old versions have the capitals. */
static const PytorchKey categories[] = {{"kernel", OP_KERNEL, 0},
                                        {"cuda_runtime", OP_CALL, 0},
                                        {"cuda_driver", OP_CALL, 0},
                                        {"gpu_memcpy", OP_COPY, 0},
                                        {"gpu_memset", OP_MEMSET, 0},
                                        {"cuda_sync", OP_SYNC, 0},
                                        {"Kernel", OP_KERNEL, 0},
                                        {"Runtime", OP_CALL, 0},
                                        {"Memcpy", OP_COPY, 0},
                                        {"Memset", OP_MEMSET, 0},
                                        {NULL, OP_NONE, 0}};

static bool is_word(const unsigned char *letters, size_t length, const char *word) {
    return length > 0 && letters[0] == (unsigned char)word[0] && length == strlen(word) &&
           memcmp(letters, word, length) == 0;
}

static const PytorchKey *find_key(const PytorchKey *keys, const unsigned char *letters,
                                  size_t length) {
    while (keys->key && !is_word(letters, length, keys->key))
        keys++;
    return keys;
}

typedef enum { LIST_OTHER, LIST_EVENTS, LIST_DEVICES } PytorchList;

/* How deep the parser is, counted from the top object. */
enum { AT_TOP = 1, AT_LIST, AT_EVENT, AT_ARGS, AT_SHAPE };

typedef struct {
    Assembler *assembler;
    Error *error;
    OpKind kind; /* these three are of the present event or device */
    const char *name;
    PytorchNumbers numbers;
    char *name_buffer;
    size_t name_capacity;
    int64_t depth;
    PytorchList list;
    const PytorchKey *member; /* of the next value */
    size_t axis;              /* of the next size in a grid or block */
    bool wanted;              /* within an event or a device that may be of use */
    bool in_args, has_events, saw_value;
    bool has_fractions;                      /* of a microsecond, in any time */
    int64_t copy_operator, copy_correlation; /* of the previous call, if that was a copy's */
} PytorchParser;

/* ---- What an event or a device means ---- */

/* "None" is -1, which some versions write without its sign. */
static int64_t known(int64_t value) {
    return value < 0 || value == UINT32_MAX ? UNKNOWN : value;
}

static int64_t either(int64_t first, int64_t second) {
    return known(first) != UNKNOWN ? first : known(second);
}

/* CUPTI leaves both times 0 in a record that it could not complete. */
static int64_t end_of(const PytorchNumbers *event) {
    bool lacks =
        event->ts == UNKNOWN || event->dur == UNKNOWN || (event->ts == 0 && event->dur == 0);
    return lacks ? UNKNOWN : event->ts + event->dur;
}

/* The pid and tid of work are its device and stream. */
static bool add_work(PytorchParser *p, const PytorchNumbers *event) {
    Op op = op_of_kind(p->kind);
    op.device = either(event->device, event->pid);
    op.stream = either(event->stream, event->tid);
    op.context = known(event->context);
    op.correlation = known(event->correlation);
    op.start_ns = event->ts;
    op.end_ns = end_of(event);
    op.bytes = event->bytes < 0 ? UNKNOWN : event->bytes;
    if (p->kind == OP_KERNEL) {
        op.name = p->name;
        op.blocks = shape_product(event->grid);
        op.threads = shape_product(event->block);
        op.registers = known(event->registers);
        op.shared_bytes = known(event->shared_bytes);
    } else if (p->kind == OP_COPY) {
        op.direction = direction_in_words(p->name);
        op.host_memory = host_memory_in_words(p->name);
    }
    p->has_fractions |= op.end_ns != UNKNOWN && (op.start_ns % US != 0 || op.end_ns % US != 0);
    return assemble_work(p->assembler, &op, p->error);
}

/* By default no event names a sync's stream. A blocking copy, as in .item() and .cpu(), is one
 * operator that copies and then waits for that stream. */
static bool note_blocking_copy(PytorchParser *p, const PytorchNumbers *event) {
    int64_t caller = known(event->operator_id);
    SyncRecord sync = sync_record(event->pid, known(event->correlation));
    sync.neighbour_correlation = p->copy_correlation;
    bool follows_copy = caller > 0 && caller == p->copy_operator;
    p->copy_operator = starts_with(p->name, "cudaMemcpyAsync") ? caller : 0;
    p->copy_correlation = sync.correlation;
    return !follows_copy || !starts_with(p->name, "cudaStreamSynchronize") ||
           assemble_sync(p->assembler, &sync, p->error);
}

static bool add_call(PytorchParser *p, const PytorchNumbers *event) {
    HostCall call = {p->name,   event->pid,   event->tid, known(event->correlation),
                     event->ts, end_of(event)};
    if (call.thread < 0 && call.thread != UNKNOWN)
        call.thread = (uint32_t)call.thread; /* the low half of a pthread_t, given a sign */
    return assemble_call(p->assembler, &call, p->error) && note_blocking_copy(p, event);
}

static bool add_sync(PytorchParser *p, const PytorchNumbers *event) {
    SyncRecord sync = sync_record(UNKNOWN, known(event->correlation));
    sync.device = known(event->device);
    sync.context = known(event->context);
    sync.stream = known(event->stream);
    sync.record_correlation = known(event->record_correlation);
    sync.record_stream = known(event->record_stream);
    return assemble_sync(p->assembler, &sync, p->error);
}

static bool add_event(PytorchParser *p, const PytorchNumbers *event) {
    if (p->kind == OP_CALL)
        return add_call(p, event);
    if (p->kind == OP_SYNC)
        return add_sync(p, event);
    return p->kind == OP_NONE || add_work(p, event);
}

static bool add_device(PytorchParser *p, const PytorchNumbers *device) {
    GpuRecord record = {device->device,
                        {.major = gpu_limit(device->major),
                         .minor = gpu_limit(device->minor),
                         .sm_count = gpu_limit(device->sm_count),
                         .warp_size = gpu_limit(device->warp_size),
                         .threads_per_block = gpu_limit(device->threads_per_block),
                         .threads_per_sm = gpu_limit(device->threads_per_sm),
                         .registers_per_sm = gpu_limit(device->registers_per_sm),
                         .shared_bytes_per_sm = gpu_limit(device->shared_per_sm),
                         .shared_bytes_per_block = gpu_limit(
                             either(device->opt_in_per_block, device->shared_per_block))}};
    snprintf(record.gpu.name, sizeof record.gpu.name, "%s", p->name);
    return assemble_gpu(p->assembler, &record, p->error);
}

/* ---- The JSON ---- */

/* yajl reads a value again with each piece that it reaches into. */
#define MAX_VALUE_BYTES (64 * MIB)

static int on_key(void *context, const unsigned char *letters, size_t length) {
    PytorchParser *p = context;
    if (p->wanted && p->depth == AT_EVENT) {
        p->member = find_key(p->list == LIST_EVENTS ? event_keys : device_keys, letters, length);
        p->in_args = p->member->meaning == MEMBER_ARGS;
    } else if (p->wanted) {
        p->member =
            p->in_args && p->depth == AT_ARGS ? find_key(argument_keys, letters, length) : &ignored;
        p->axis = 0;
    } else if (p->depth == AT_TOP) {
        p->list = is_word(letters, length, "deviceProperties") ? LIST_DEVICES : LIST_OTHER;
        p->list = is_word(letters, length, "traceEvents") ? LIST_EVENTS : p->list;
    }
    return true;
}

/* Times are microseconds, whatever displayTimeUnit says. */
static int on_number(void *context, const char *letters, size_t length) {
    PytorchParser *p = context;
    int type = p->member->meaning;
    p->saw_value = true;
    if (!p->wanted || type < MEMBER_SHAPE || (type == MEMBER_SHAPE && p->axis == 3))
        return true;
    int64_t *place = (int64_t *)((char *)&p->numbers + p->member->offset);
    Decimal number;
    bool is_number = decimal_read(letters, length, type == MEMBER_TIME ? 3 : 0, &number);
    place[type == MEMBER_SHAPE ? p->axis++ : 0] = is_number ? number.value : UNKNOWN;
    return true;
}

static bool keep_name(PytorchParser *p, const char *letters, size_t length) {
    char *name = array_grow(p->name_buffer, &p->name_capacity, length + 1, 1);
    if (!name)
        return OUT_OF_MEMORY(p->error);
    memcpy(name, letters, length);
    name[length] = '\0';
    for (size_t at = strlen(name); at < length; at += strlen(name + at))
        name[at] = '?';
    p->name = p->name_buffer = name;
    return true;
}

static int on_string(void *context, const unsigned char *bytes, size_t length) {
    PytorchParser *p = context;
    const char *letters = (const char *)bytes;
    p->saw_value = true;
    if (!p->wanted)
        return true;
    if (p->member->meaning == MEMBER_NAME)
        return keep_name(p, letters, length);
    if (p->member->meaning == MEMBER_PHASE)
        p->wanted = is_word(bytes, length, "X");
    if (p->member->meaning == MEMBER_CATEGORY) {
        p->kind = (OpKind)find_key(categories, bytes, length)->meaning;
        p->wanted = p->kind != OP_NONE;
    }
    /* Old versions have ids such as "4711" and "stream 7". */
    const char *space = p->member->meaning == MEMBER_ID ? memchr(letters, ' ', length) : NULL;
    size_t skipped = space ? (size_t)(space + 1 - letters) : 0;
    return on_number(p, letters + skipped, length - skipped);
}

static int on_object(void *context) {
    PytorchParser *p = context;
    if (++p->depth != AT_EVENT || p->list == LIST_OTHER)
        return true;
    p->wanted = true;
    p->kind = OP_NONE;
    p->name = "";
    for (size_t at = 0; at < sizeof p->numbers; at += sizeof(int64_t))
        *(int64_t *)((char *)&p->numbers + at) = UNKNOWN;
    return true;
}

static int on_object_end(void *context) {
    PytorchParser *p = context;
    p->member = &ignored;
    if (p->depth-- != AT_EVENT || !p->wanted)
        return true;
    p->wanted = false;
    return p->list == LIST_EVENTS ? add_event(p, &p->numbers) : add_device(p, &p->numbers);
}

/* Chrome's format also allows the list of events alone. */
static int on_array(void *context) {
    PytorchParser *p = context;
    if (p->depth == 0) {
        p->depth = AT_TOP;
        p->list = LIST_EVENTS;
    }
    p->has_events |= ++p->depth == AT_LIST && p->list == LIST_EVENTS;
    if (p->depth != AT_SHAPE || p->member->meaning != MEMBER_SHAPE)
        p->member = &ignored;
    return true;
}

static int on_array_end(void *context) {
    ((PytorchParser *)context)->depth--;
    return true;
}

static bool refuse_json(yajl_handle json, const Input *input, size_t offset, Error *error) {
    unsigned char *reason = yajl_get_error(json, false, NULL, 0);
    const char *words = reason ? (const char *)reason : "";
    error_set(error, "%s is not valid JSON at byte %zu%s: %.*s", input->name,
              offset + yajl_get_bytes_consumed(json), input->is_gzip ? " of its unpacked text" : "",
              (int)strcspn(words, "\n"), words);
    yajl_free_error(json, reason);
    return false;
}

static bool parse(PytorchParser *p, yajl_handle json, Input *input, Error *error) {
    size_t skipped = bom_length(input->piece);
    size_t last_value = 0;
    for (size_t offset = 0; input->size > 0; skipped = 0) {
        yajl_status status =
            yajl_parse(json, (unsigned char *)input->piece + skipped, input->size - skipped);
        if (status != yajl_status_ok)
            return status == yajl_status_error && refuse_json(json, input, offset + skipped, error);
        offset += input->size;
        last_value = p->saw_value ? offset : last_value;
        p->saw_value = false;
        if (offset - last_value > MAX_VALUE_BYTES)
            return FAIL(error, "%s has a value of over 64 MiB after byte %zu", input->name,
                        last_value);
        if (!input_next(input, error))
            return false;
    }
    if (yajl_complete_parse(json) != yajl_status_ok)
        return FAIL(error, "%s is cut off: its JSON ends early. Was it still being written?",
                    input->name);
    return p->has_events ||
           FAIL(error, "%s is JSON, but has no list \"traceEvents\" as PyTorch's traces do",
                input->name);
}

bool read_pytorch(Assembler *assembler, Input *input, Error *error) {
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_array_end};
    PytorchParser parser = {.assembler = assembler, .member = &ignored, .error = error};
    yajl_handle json = yajl_alloc(&callbacks, NULL, &parser);
    if (!json)
        return OUT_OF_MEMORY(error);
    yajl_config(json, yajl_dont_validate_strings, true); /* every output does that */
    bool ok = parse(&parser, json, input, error);
    yajl_free(json);
    free(parser.name_buffer);
    return ok &&
           finish_import(
               assembler, input->name,
               "Profile with torch.profiler, and ProfilerActivity.CUDA among the activities",
               error) &&
           (parser.has_fractions ||
            pairs_set_number(&assembler->trace->meta, "timer_tick_ns", US, error));
}

#else
bool read_pytorch(Assembler *assembler, Input *input, Error *error) {
    (void)assembler;
    return lacks_library(input->name, "JSON", "libyajl-dev", error);
}
#endif
