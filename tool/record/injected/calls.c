/* Which of the program's calls are recorded, and the few whose arguments are needed. */
#include "injected.h"

#include <string.h>

enum { MAX_CALL_IDS = 2048 }; /* a newer CUPTI has more of them than this header */

const char *call_name(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    const char *name = NULL;
    return lib.cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name ? name : "";
}

void choose_calls(CUpti_SubscriberHandle subscriber, bool flush_after_syncs) {
    for (int driver = 0; driver <= 1; driver++) {
        CUpti_CallbackDomain domain =
            driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
        CUptiResult (*enable)(CUpti_CallbackId, uint8_t) =
            driver ? lib.enable_driver_call : lib.enable_runtime_call;
        for (CUpti_CallbackId id = 1; id < MAX_CALL_IDS; id++) {
            const char *name = call_name(domain, id);
            const CudaCallInfo *info = cuda_call_info(name);
            bool is_probe = driver && id == CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion;
            if (enable && info->is_lookup && !is_probe)
                enable(id, 0);
            if (info->stream_argument > 0 || (flush_after_syncs && info->waits_for_gpu))
                lib.cuptiEnableCallback(1, subscriber, domain, id);
        }
    }
    lib.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                            CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

static void log_stream(const CUpti_CallbackData *call, const char *name, CUstream stream) {
    LogEntry entry = log_entry(LOG_ABOUT);
    entry.correlation = call->correlationId;
    if (lib.cuptiGetContextId(call->context, &entry.context) != CUPTI_SUCCESS ||
        lib.cuptiGetStreamIdEx(call->context, stream, strstr(name, "_ptsz") != NULL,
                               &entry.stream) != CUPTI_SUCCESS)
        return;
    log_begin();
    log_add(entry, NULL);
    log_leave();
}

void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void *data) {
    (void)unused;
    const CUpti_CallbackData *call = data;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) { /* cudaDeviceReset takes its records with it */
        lib.cuptiActivityFlushAll(0);
        return;
    }
    if (call->callbackSite != CUPTI_API_EXIT)
        return;
    const char *name = call_name(domain, id);
    int argument = cuda_call_info(name)->stream_argument;
    if (argument == 0)
        flush_soon();
    else if (*(const int *)call->functionReturnValue == 0)
        log_stream(call, name, ((const CUstream *)call->functionParams)[argument - 1]);
}
