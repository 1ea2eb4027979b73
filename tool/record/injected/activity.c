/* Turns CUPTI's activity records into log entries. Newer versions of a record only add fields at
 * its end, so the oldest version that CUDA 12 has is read. */
#include "injected.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool probe_arrived;

/* CUPTI gives a time of 0 to what had not ended when it was flushed. */
#define WORK_ENTRY(op_kind, record)                                                                \
    work_entry(op_kind, (const uint64_t[]){(record)->start, (record)->end},                        \
               (const uint32_t[]){(record)->deviceId, (record)->contextId, (record)->streamId,     \
                                  (record)->correlationId, (record)->channelID})

static LogEntry work_entry(OpKind kind, const uint64_t times[2], const uint32_t ids[5]) {
    LogEntry entry = log_entry(LOG_WORK);
    entry.work = (uint8_t)kind;
    entry.start_ns = (int64_t)times[0];
    entry.end_ns = (int64_t)times[1];
    entry.device = ids[0];
    entry.context = ids[1];
    entry.stream = ids[2];
    entry.correlation = ids[3];
    entry.queue = ids[4];
    return entry;
}

static void add_kernel(const CUpti_ActivityKernel9 *kernel) {
    LogEntry entry = WORK_ENTRY(OP_KERNEL, kernel);
    entry.name = log_name(kernel->name ? kernel->name : "");
    entry.count = (int64_t)kernel->gridX * kernel->gridY * kernel->gridZ;
    entry.threads = kernel->blockX * kernel->blockY * kernel->blockZ;
    entry.registers = kernel->registersPerThread;
    entry.shared_bytes = kernel->staticSharedMemory + kernel->dynamicSharedMemory;
    if (kernel->launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE)
        entry.detail = LAUNCH_COOPERATIVE;
    else if (kernel->clusterX * kernel->clusterY * kernel->clusterZ > 1)
        entry.detail = LAUNCH_CLUSTERED;
    log_add(entry, NULL);
}

static uint8_t host_memory_of(uint8_t kind) {
    if (kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED)
        return kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED ? MEMORY_PINNED : MEMORY_PAGEABLE;
    return kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED ? MEMORY_MANAGED : 0;
}

static void add_transfer(LogEntry entry, uint64_t bytes, uint8_t direction, uint8_t host_memory) {
    entry.name = log_name("");
    entry.count = (int64_t)bytes;
    entry.detail = direction;
    entry.host_memory = host_memory;
    log_add(entry, NULL);
}

static void add_copy(const CUpti_ActivityMemcpy5 *copy) {
    uint8_t direction = cupti_copy_direction(copy->copyKind);
    add_transfer(WORK_ENTRY(OP_COPY, copy), copy->bytes, direction,
                 host_memory_of(direction == COPY_D2H ? copy->dstKind : copy->srcKind));
}

static void add_stream(const CUpti_ActivityStream *stream) {
    LogEntry entry = log_entry(LOG_STREAM);
    entry.context = stream->contextId;
    entry.stream = stream->streamId;
    entry.priority = (int32_t)stream->priority;
    entry.detail = cupti_stream_type(stream->flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK);
    log_add(entry, NULL);
}

/* A context's record says whether it is green from CUDA 12.4, whose header may not be this one. */
static void add_context(const CUpti_Activity *record) {
    enum { FIRST_GREEN_VERSION = 22 };
    const struct {
        uint32_t kind, context, device, api_and_null_stream, parent;
        uint8_t is_green, padding;
        uint16_t sms;
    } *context = (const void *)record;
    uint32_t version = 0;
    lib.cuptiGetVersion(&version);
    if (version < FIRST_GREEN_VERSION || !context->is_green)
        return;
    LogEntry entry = log_entry(LOG_GREEN_CONTEXT);
    entry.context = context->context;
    entry.count = context->sms;
    log_add(entry, NULL);
}

static void add_record(const CUpti_Activity *record) {
    const CUpti_ActivityMemcpyPtoP4 *peer = (const void *)record;
    const CUpti_ActivityMemset4 *set = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        add_kernel((const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        add_copy((const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        add_transfer(WORK_ENTRY(OP_COPY, peer), peer->bytes, COPY_PEER, 0);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        add_transfer(WORK_ENTRY(OP_MEMSET, set), set->bytes, 0, 0);
        break;
    case CUPTI_ACTIVITY_KIND_DRIVER:
        probe_arrived = true;
        break;
    case CUPTI_ACTIVITY_KIND_STREAM:
        add_stream((const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        add_context(record);
        break;
    default:
        break;
    }
}

/* ---- CUPTI asks for a buffer and clears it within a call of the program's, where a fresh one
 * would add a page fault for every page. So they are reused ---- */

/* CUPTI holds a buffer back while any work in it has not ended, so a hang loses a whole one. */
enum { BUFFER_BYTES = 512 * KIB };

/* A buffer lasts about 2,000 launches, so a busy thread fills ten between two flushes. */
static _Atomic(uint8_t *) spares[16];

void stock_buffers(void) {
    for (int s = 0; s < COUNT_OF(spares); s++) {
        uint8_t *buffer = malloc(BUFFER_BYTES);
        if (buffer) /* memset would become calloc, which touches no page */
            explicit_bzero(buffer, BUFFER_BYTES);
        spares[s] = buffer;
    }
}

void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
    uint8_t *spare = NULL;
    for (int s = 0; !spare && s < COUNT_OF(spares); s++)
        spare = atomic_exchange(&spares[s], NULL);
    *buffer = spare ? spare : malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void release_buffer(uint8_t *buffer, size_t size) {
    for (int s = 0; buffer && size == BUFFER_BYTES && s < COUNT_OF(spares); s++)
        buffer = atomic_exchange(&spares[s], buffer);
    free(buffer);
}

void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t used) {
    size_t dropped = 0;
    lib.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    log_begin();
    for (CUpti_Activity *record = NULL;
         used > 0 && lib.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
        add_record(record);
    LogEntry entry = log_entry(LOG_DROPPED);
    entry.count = (int64_t)dropped;
    if (dropped > 0)
        log_add(entry, NULL);
    log_end();
    release_buffer(buffer, size);
}

/* A profiler within the program can take the records for itself, and CUPTI does not say so. */
bool records_still_arrive(void) {
    int version = 0;
    lib.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    probe_arrived = false;
    lib.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DRIVER);
    lib.cuDriverGetVersion(&version);
    lib.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_DRIVER);
    lib.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    return probe_arrived;
}
