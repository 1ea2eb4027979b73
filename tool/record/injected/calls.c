/* Which of the program's calls are recorded, and the few whose arguments are needed. */
#include "injected.h"

#include <string.h>

enum { MAX_CALL_IDS = 2048 }; /* a newer CUPTI has more of them than this header */

const char *call_name(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    const char *name = NULL;
    return lib.cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name ? name : "";
}

static bool has_any(const char *name, const char *const *parts, int count) {
    for (int i = 0; i < count; i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

/* These only look something up. PyTorch makes several for each launch, and recording them would
 * cost more than they do. Some that have "Get" in their name load a kernel, and are not here. */
bool is_trivial(const char *name) {
    static const char *const parts[] = {
        "LastError",  "CallConfiguration", "GetDevice",      "DeviceGet",      "SetDevice",
        "CtxGet",     "CtxSetCurrent",     "CtxPushCurrent", "CtxPopCurrent",  "PrimaryCtxGetState",
        "StreamGet",  "IsCapturing",       "CaptureMode",    "PointerGet",     "GetProcAddress",
        "EntryPoint", "GetVersion",        "KernelGetName",  "GetExportTable", "GetLoadingMode"};
    return has_any(name, parts, COUNT_OF(parts));
}

/* No activity record has the stream of these. It is their first or second argument. */
static int stream_argument(const char *name) {
    static const char *const callbacks[] = {"LaunchHostFunc", "StreamAddCallback"};
    if (has_any(name, callbacks, COUNT_OF(callbacks)))
        return 0;
    return strstr(name, "GraphLaunch") ? 1 : -1;
}

static bool waits_for_gpu(const char *name) {
    static const char *const parts[] = {"Synchronize", "cudaMemcpy_", "cuMemcpyDtoH_"};
    return has_any(name, parts, COUNT_OF(parts));
}

void choose_calls(CUpti_SubscriberHandle subscriber, bool flush_after_syncs) {
    for (int driver = 0; driver <= 1; driver++) {
        CUpti_CallbackDomain domain =
            driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
        CUptiResult (*enable)(CUpti_CallbackId, uint8_t) =
            driver ? lib.enable_driver_call : lib.enable_runtime_call;
        for (CUpti_CallbackId id = 1; id < MAX_CALL_IDS; id++) {
            const char *name = call_name(domain, id);
            bool is_probe = driver && id == CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion;
            if (enable && is_trivial(name) && !is_probe)
                enable(id, 0);
            if (stream_argument(name) >= 0 || (flush_after_syncs && waits_for_gpu(name)))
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
    int argument = stream_argument(name);
    if (argument < 0)
        flush_soon();
    else if (*(const int *)call->functionReturnValue == 0)
        log_stream(call, name, ((const CUstream *)call->functionParams)[argument]);
}
