/* Times the program's calls, and notes their streams and events. CUPTI has records of all that, but
 * with those it steps into every call, and PyTorch makes about ten lookups for each launch. */
#include "injected.h"

#include <stdatomic.h>
#include <string.h>

enum { MAX_CALL_IDS = 2048 }; /* a newer CUPTI has more of them than this header */
#define SLOW_LOOKUP_NS (50 * US)

typedef struct {
    const CudaCallInfo *info;
    uint32_t name;
    bool is_per_thread, flushes;
} TracedCall;

static TracedCall traced[2][MAX_CALL_IDS]; /* the runtime's, and the driver's */

/* The runtime calls the driver, so calls nest. These are of the outermost. */
typedef struct {
    int depth;
    uint32_t correlation;
    uint64_t site;
} ThreadCall;

static _Thread_local ThreadCall thread_call;

void choose_calls(CUpti_SubscriberHandle subscriber, bool flush_after_syncs) {
    find_python();
    log_begin();
    for (int driver = 0; driver <= 1; driver++) {
        CUpti_CallbackDomain domain =
            driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
        for (CUpti_CallbackId id = 1; id < MAX_CALL_IDS; id++) {
            const char *name = NULL;
            if (lib.cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name)
                continue;
            const CudaCallInfo *info = cuda_call_info(name);
            if (info->is_lookup && !info->may_be_slow)
                continue;
            traced[driver][id] = (TracedCall){info, log_name(name), strstr(name, "_ptsz") != NULL,
                                              flush_after_syncs && info->waits_for_gpu};
            lib.cuptiEnableCallback(1, subscriber, domain, id);
        }
    }
    log_end();
    lib.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                            CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

/* Within a capture, records and waits only shape the graph. Any thread may take part in one. */
static atomic_int open_captures;

static void *argument(const CUpti_CallbackData *call, int place) {
    return place > 0 ? ((void *const *)call->functionParams)[place - 1] : NULL;
}

/* A call may name a stream of another context than its thread's. */
static void log_about(const TracedCall *traits, const CUpti_CallbackData *call) {
    const CudaCallInfo *info = traits->info;
    CUstream stream = argument(call, info->stream_argument);
    LogEntry entry = log_entry(LOG_ABOUT);
    entry.correlation = call->correlationId;
    entry.count = (intptr_t)argument(call, info->event_argument);
    entry.detail = open_captures > 0 && entry.count != 0 ? CAPTURED_RECORD : 0;
    bool is_current = info->stream_argument == 0 ||
                      lib.cuptiGetStreamIdEx(call->context, stream, traits->is_per_thread,
                                             &entry.stream) == CUPTI_SUCCESS;
    if ((is_current ? lib.cuptiGetContextId(call->context, &entry.context)
                    : lib.cuptiGetStreamIdEx(NULL, stream, 0, &entry.stream)) == CUPTI_SUCCESS)
        queue_add(entry, NULL);
}

/* CUPTI's record of a kernel knows neither of these. The runtime's configuration differs from the
 * driver's only in the width of its shared memory's size, which moves nothing behind it. */
static uint8_t launch_mode(const CUlaunchConfig *config) {
    uint8_t mode = 0;
    for (unsigned a = 0; config && a < config->numAttrs; a++) {
        const CUlaunchAttribute *attribute = &config->attrs[a];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute->value.cooperative)
            return LAUNCH_COOPERATIVE;
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            attribute->value.programmaticStreamSerializationAllowed)
            mode = LAUNCH_DEPENDENT;
    }
    return mode;
}

static void note_effects(const TracedCall *traits, const CUpti_CallbackData *call) {
    const CudaCallInfo *info = traits->info;
    if (info->captures < 0 && open_captures > 0) /* it ends even if it fails */
        open_captures--;
    if ((info->captures <= 0 && !op_kinds[info->kind].names_stream && !info->stream_argument) ||
        *(const int *)call->functionReturnValue != 0)
        return;
    if (info->captures > 0)
        open_captures++;
    else if (open_captures == 0 || info->event_argument == 0 || info->kind == OP_EVENT_RECORD)
        log_about(traits, call);
}

static uint64_t calling_site(void) {
    uint64_t site = python_site();
    return site ? site : native_site();
}

/* A driver call that shares its correlation with the runtime's call around it adds nothing. */
static void enter_call(ThreadCall *outer, const CUpti_CallbackData *call) {
    if (outer->depth++ == 0) {
        sample_from(0);
        outer->correlation = call->correlationId;
        outer->site = calling_site();
    }
    bool is_logged = outer->depth == 1 || call->correlationId != outer->correlation;
    *call->correlationData = is_logged ? (uint64_t)time_now_ns() : 0;
}

static void leave_call(ThreadCall *outer, const TracedCall *traits,
                       const CUpti_CallbackData *call) {
    if (outer->depth == 0) /* it began before the recording */
        return;
    outer->depth--;
    if (*call->correlationData == 0)
        return;
    LogEntry entry = log_entry(LOG_CALL);
    entry.name = traits->name;
    entry.correlation = call->correlationId;
    entry.count = outer->depth == 0 ? (int64_t)outer->site : 0;
    entry.start_ns = (int64_t)*call->correlationData;
    entry.end_ns = time_now_ns();
    if (traits->info->has_attributes && *(const int *)call->functionReturnValue == 0)
        entry.detail = launch_mode(argument(call, 1));
    queue_add(entry, NULL);
    if (outer->depth == 0) {
        note_effects(traits, call);
        sample_from(entry.end_ns);
    }
    if (traits->flushes)
        flush_soon();
}

/* A quick one costs two readings of the clock. A slow one is entered after the fact. */
static void time_lookup(ThreadCall *outer, const TracedCall *traits,
                        const CUpti_CallbackData *call) {
    uint64_t start_ns = *call->correlationData;
    if (call->callbackSite == CUPTI_API_ENTER) {
        *call->correlationData = (uint64_t)time_now_ns();
    } else if (outer->depth == 0 && time_now_ns() - (int64_t)start_ns >= SLOW_LOOKUP_NS) {
        enter_call(outer, call);
        *call->correlationData = start_ns;
        leave_call(outer, traits, call);
    }
}

void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void *data) {
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) { /* cudaDeviceReset takes its records with it */
        lib.cuptiActivityFlushAll(0);
        return;
    }
    const CUpti_CallbackData *call = data;
    const TracedCall *traits = &traced[domain == CUPTI_CB_DOMAIN_DRIVER_API][id % MAX_CALL_IDS];
    if (!traits->info) /* an old CUPTI passes on calls of a newer runtime that it does not know */
        return;
    if (traits->info->is_lookup)
        time_lookup(&thread_call, traits, call);
    else if (call->callbackSite == CUPTI_API_ENTER)
        enter_call(&thread_call, call);
    else
        leave_call(&thread_call, traits, call);
}
