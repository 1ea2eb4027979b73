/* Follows the JSON of PyTorch's profiler as it streams past, and keeps one event at a time. */
#include "readers.h"

#ifdef HAVE_YAJL
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* ---- The members that are read ---- */

/* An event or a device. Times are in ns, and a number that it lacks is UNKNOWN. */
typedef struct {
    Op op;
    int64_t dur, pid, tid, operator_id, record_stream, record_correlation, grid[3], block[3];
    uint8_t range; /* a RangeKind */
    GpuRecord device;
} PytorchItem;

typedef enum {
    MEMBER_IGNORED,
    MEMBER_PHASE,
    MEMBER_CATEGORY,
    MEMBER_NAME,
    MEMBER_ARGS,
    MEMBER_SHAPE, /* from here on, they have a place in PytorchItem */
    MEMBER_TIME,
    MEMBER_SIGNED,
    MEMBER_OWNER, /* a pid or a tid */
    MEMBER_ID,    /* or a count, for known_id */
    MEMBER_BYTES,
    MEMBER_LIMIT /* an int of a Gpu. Of two keys for one limit, the larger counts */
} PytorchMemberType;

/* Each table ends with a row for any other key. */
typedef struct {
    const char *key;
    size_t length;
    int meaning; /* a PytorchMemberType, or a category's OpKind or RANGE_OF */
    size_t offset;
} PytorchKey;

#define OFFSET(field) offsetof(PytorchItem, field)
#define KEY(word) word, sizeof(word) - 1
static const PytorchKey ignored = {NULL, 0, MEMBER_IGNORED, 0};
static const PytorchKey event_keys[] = {{KEY("ph"), MEMBER_PHASE, 0},
                                        {KEY("cat"), MEMBER_CATEGORY, 0},
                                        {KEY("name"), MEMBER_NAME, 0},
                                        {KEY("pid"), MEMBER_OWNER, OFFSET(pid)},
                                        {KEY("tid"), MEMBER_OWNER, OFFSET(tid)},
                                        {KEY("ts"), MEMBER_TIME, OFFSET(op.start_ns)},
                                        {KEY("dur"), MEMBER_TIME, OFFSET(dur)},
                                        {KEY("args"), MEMBER_ARGS, 0},
                                        {NULL, 0, MEMBER_IGNORED, 0}};

static const PytorchKey argument_keys[] = {
    {KEY("External id"), MEMBER_ID, OFFSET(operator_id)},
    {KEY("correlation"), MEMBER_ID, OFFSET(op.correlation)},
    {KEY("device"), MEMBER_ID, OFFSET(op.device)},
    {KEY("context"), MEMBER_ID, OFFSET(op.context)},
    {KEY("stream"), MEMBER_ID, OFFSET(op.stream)},
    {KEY("registers per thread"), MEMBER_ID, OFFSET(op.registers)},
    {KEY("shared memory"), MEMBER_ID, OFFSET(op.shared_bytes)},
    {KEY("grid"), MEMBER_SHAPE, OFFSET(grid)},
    {KEY("block"), MEMBER_SHAPE, OFFSET(block)},
    {KEY("bytes"), MEMBER_BYTES, OFFSET(op.bytes)},
    {KEY("external id"), MEMBER_ID, OFFSET(operator_id)},
    {KEY("channel"), MEMBER_ID, OFFSET(op.queue)},
    {KEY("priority"), MEMBER_SIGNED, OFFSET(op.priority)},
    {KEY("inDevice"), MEMBER_ID, OFFSET(op.device)}, /* of a peer copy */
    {KEY("inContext"), MEMBER_ID, OFFSET(op.context)},
    {KEY("wait_on_stream"), MEMBER_ID, OFFSET(record_stream)},
    {KEY("wait_on_cuda_event_record_corr_id"), MEMBER_ID, OFFSET(record_correlation)},
    {NULL, 0, MEMBER_IGNORED, 0}};

static const PytorchKey device_keys[] = {
    {KEY("id"), MEMBER_ID, OFFSET(device.device)},
    {KEY("name"), MEMBER_NAME, 0},
    {KEY("computeMajor"), MEMBER_LIMIT, OFFSET(device.gpu.major)},
    {KEY("computeMinor"), MEMBER_LIMIT, OFFSET(device.gpu.minor)},
    {KEY("numSms"), MEMBER_LIMIT, OFFSET(device.gpu.sm_count)},
    {KEY("warpSize"), MEMBER_LIMIT, OFFSET(device.gpu.warp_size)},
    {KEY("maxThreadsPerBlock"), MEMBER_LIMIT, OFFSET(device.gpu.threads_per_block)},
    {KEY("maxThreadsPerMultiprocessor"), MEMBER_LIMIT, OFFSET(device.gpu.threads_per_sm)},
    {KEY("regsPerMultiprocessor"), MEMBER_LIMIT, OFFSET(device.gpu.registers_per_sm)},
    {KEY("sharedMemPerMultiprocessor"), MEMBER_LIMIT, OFFSET(device.gpu.shared_bytes_per_sm)},
    {KEY("sharedMemPerBlock"), MEMBER_LIMIT, OFFSET(device.gpu.shared_bytes_per_block)},
    {KEY("sharedMemPerBlockOptin"), MEMBER_LIMIT, OFFSET(device.gpu.shared_bytes_per_block)},
    {NULL, 0, MEMBER_IGNORED, 0}};

#define RANGE_OF(kind) (OP_KIND_COUNT + (kind))

/* Old versions have the capitals. */
static const PytorchKey categories[] = {{KEY("cpu_op"), RANGE_OF(RANGE_OPERATOR), 0},
                                        {KEY("python_function"), RANGE_OF(RANGE_FRAME), 0},
                                        {KEY("user_annotation"), RANGE_OF(RANGE_ANNOTATION), 0},
                                        {KEY("Operator"), RANGE_OF(RANGE_OPERATOR), 0},
                                        {KEY("kernel"), OP_KERNEL, 0},
                                        {KEY("cuda_runtime"), OP_CALL, 0},
                                        {KEY("cuda_driver"), OP_CALL, 0},
                                        {KEY("gpu_memcpy"), OP_COPY, 0},
                                        {KEY("gpu_memset"), OP_MEMSET, 0},
                                        {KEY("cuda_sync"), OP_SYNC, 0},
                                        {KEY("Kernel"), OP_KERNEL, 0},
                                        {KEY("Runtime"), OP_CALL, 0},
                                        {KEY("Memcpy"), OP_COPY, 0},
                                        {KEY("Memset"), OP_MEMSET, 0},
                                        {NULL, 0, OP_NONE, 0}};

static bool is_word(const unsigned char *letters, size_t length, const char *word, size_t size) {
    return length == size && *letters == (unsigned char)*word && memcmp(letters, word, length) == 0;
}

static const PytorchKey *find_key(const PytorchKey *keys, const unsigned char *letters,
                                  size_t length) {
    while (keys->key && !is_word(letters, length, keys->key, keys->length))
        keys++;
    return keys;
}

typedef enum { LIST_OTHER, LIST_EVENTS, LIST_DEVICES } PytorchList;

/* How deep the parser is, counted from the top object. */
enum { AT_TOP = 1, AT_LIST, AT_EVENT, AT_ARGS, AT_SHAPE };

typedef struct {
    Assembler *assembler;
    PytorchItem item; /* the present one */
    char *name;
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

/* The pid and tid of work are its device and stream. */
static void add_work(PytorchParser *p, PytorchItem *event) {
    Op *op = &event->op;
    op->device = known_or(op->device, known_id(event->pid));
    op->stream = known_or(op->stream, known_id(event->tid));
    if (op->kind == OP_KERNEL) {
        op->blocks = shape_product(event->grid);
        op->threads = shape_product(event->block);
    } else if (op->kind == OP_COPY) {
        op->direction = direction_in_words(op->name);
        op->host_memory = host_memory_in_words(op->name);
    }
    op->name = op->kind == OP_KERNEL ? op->name : "";
    p->has_fractions |= op->end_ns != UNKNOWN && (op->start_ns % US != 0 || op->end_ns % US != 0);
    assemble_record(p->assembler, op);
}

static Op *on_host(PytorchItem *event) {
    Op *op = &event->op;
    op->process = event->pid;
    op->thread = event->tid;
    if (op->thread < 0 && op->thread != UNKNOWN)
        op->thread = (uint32_t)op->thread; /* the low half of a pthread_t, given a sign */
    return op;
}

static void add_call(PytorchParser *p, PytorchItem *event) {
    Op *call = on_host(event);
    /* Only a sync's event vouches for these. */
    call->device = call->context = call->stream = UNKNOWN;
    assemble_record(p->assembler, call);
    /* By default no event names a sync's stream. A blocking copy, as in .item() and .cpu(), is one
     * operator that copies and then waits for that stream. */
    if (event->operator_id > 0 && event->operator_id == p->copy_operator &&
        starts_with(call->name, "cudaStreamSynchronize")) {
        SyncRecord sync = sync_record(call);
        sync.neighbour_correlation = p->copy_correlation;
        assemble_sync(p->assembler, sync);
    }
    p->copy_operator = starts_with(call->name, "cudaMemcpyAsync") ? event->operator_id : 0;
    p->copy_correlation = call->correlation;
}

static void add_item(PytorchParser *p, PytorchItem *item) {
    Op *op = &item->op;
    /* CUPTI leaves both times 0 in a record that it could not complete. */
    if (op->start_ns != UNKNOWN && item->dur != UNKNOWN && (op->start_ns != 0 || item->dur != 0))
        op->end_ns = op->start_ns + item->dur;
    if (p->list == LIST_DEVICES) {
        snprintf(item->device.gpu.name, sizeof item->device.gpu.name, "%s", op->name);
        assemble_gpu(p->assembler, item->device);
    } else if (item->range) {
        assemble_range(p->assembler, item->range, on_host(item));
    } else if (op->kind == OP_SYNC) {
        SyncRecord sync = sync_record(op);
        sync.record_correlation = item->record_correlation;
        sync.record_stream = item->record_stream;
        assemble_sync(p->assembler, sync);
    } else if (op->kind == OP_CALL) {
        add_call(p, item);
    } else if (op->kind != OP_NONE) {
        add_work(p, item);
    }
}

/* ---- The JSON ---- */

/* yajl reads a value again with each piece that it reaches into. */
#define MAX_VALUE_BYTES (64 * MIB)

static int on_key(void *context, const unsigned char *letters, size_t length) {
    PytorchParser *p = context;
    if (p->wanted && p->depth == AT_EVENT) {
        p->member = find_key(p->list == LIST_EVENTS ? event_keys : device_keys, letters, length);
        p->in_args = p->member->meaning == MEMBER_ARGS && !p->item.range;
    } else if (p->wanted) {
        p->member =
            p->in_args && p->depth == AT_ARGS ? find_key(argument_keys, letters, length) : &ignored;
        p->axis = 0;
    } else if (p->depth == AT_TOP) {
        p->list = is_word(letters, length, KEY("deviceProperties")) ? LIST_DEVICES : LIST_OTHER;
        p->list = is_word(letters, length, KEY("traceEvents")) ? LIST_EVENTS : p->list;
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
    void *place = (char *)&p->item + p->member->offset;
    Decimal number;
    int64_t value = decimal_read(letters, length, type == MEMBER_TIME ? 3 : 0, &number)
                        ? number.value
                        : UNKNOWN;
    if (type == MEMBER_ID || (type == MEMBER_BYTES && value < 0))
        value = known_id(value);
    if (type == MEMBER_LIMIT)
        *(int *)place = MAX(*(int *)place, gpu_limit(value));
    else
        ((int64_t *)place)[type == MEMBER_SHAPE ? p->axis++ : 0] = value;
    return true;
}

static bool keep_name(PytorchParser *p, const char *letters, size_t length) {
    if (!allocated(p->assembler, RESERVE(p->name, p->name_capacity, length + 1)))
        return false;
    memcpy(p->name, letters, length);
    p->name[length] = '\0';
    for (size_t at = strlen(p->name); at < length; at += strlen(p->name + at))
        p->name[at] = '?';
    p->item.op.name = p->name;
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
        p->wanted = is_word(bytes, length, KEY("X"));
    if (p->member->meaning == MEMBER_CATEGORY) {
        int meaning = find_key(categories, bytes, length)->meaning;
        p->item.op.kind = (uint8_t)(meaning < OP_KIND_COUNT ? meaning : OP_NONE);
        p->item.range = (uint8_t)MAX(meaning - OP_KIND_COUNT, RANGE_NONE);
        p->wanted = meaning != OP_NONE;
    }
    /* Old versions have ids such as "4711" and "stream 7". */
    const char *space = p->member->meaning == MEMBER_OWNER ? memchr(letters, ' ', length) : NULL;
    size_t skipped = space ? (size_t)(space + 1 - letters) : 0;
    return on_number(p, letters + skipped, length - skipped);
}

static int on_object(void *context) {
    PytorchParser *p = context;
    if (++p->depth != AT_EVENT || p->list == LIST_OTHER)
        return true;
    p->wanted = true;
    p->item =
        (PytorchItem){op_of_kind(OP_NONE),     UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                      .device.device = UNKNOWN};
    return true;
}

static int on_object_end(void *context) {
    PytorchParser *p = context;
    p->member = &ignored;
    if (p->depth-- != AT_EVENT || !p->wanted)
        return true;
    p->wanted = false;
    add_item(p, &p->item);
    return !p->assembler->failed;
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

bool read_pytorch(Assembler *assembler, Input *input) {
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_array_end};
    Error *error = assembler->error;
    PytorchParser parser = {.assembler = assembler, .member = &ignored};
    yajl_handle json = yajl_alloc(&callbacks, NULL, &parser);
    if (!json)
        return OUT_OF_MEMORY(error);
    yajl_config(json, yajl_dont_validate_strings, true); /* every output does that */
    bool ok = parse(&parser, json, input, error);
    yajl_free(json);
    free(parser.name);
    const char *advice =
        "Profile with torch.profiler, and ProfilerActivity.CUDA among the activities";
    return ok && finish_import(assembler, input->name, advice) &&
           (parser.has_fractions ||
            pairs_set_number(&assembler->trace->meta, "timer_tick_ns", US, error));
}

#else
bool read_pytorch(Assembler *assembler, Input *input) {
    return lacks_library(input->name, "JSON", "libyajl-dev", assembler->error);
}
#endif
