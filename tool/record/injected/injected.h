/* The library that CUDA loads into a recorded program. It prints nothing, and changes neither the
 * program's signals nor its exit. Only the files of this folder use this header. */
#pragma once
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr and RTLD_DEFAULT

#include "cuda_calls.h"
#include "record/log.h"

#include <cupti.h>
#include <wchar.h>

/* ---- libraries.c ---- */

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiSubscribe)                                                                              \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiGetResultString)                                                                        \
    X(cuptiGetVersion)                                                                             \
    X(cuptiGetTimestamp)                                                                           \
    X(cuptiGetContextId)                                                                           \
    X(cuptiGetStreamIdEx)                                                                          \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityDisable)                                                                        \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityFlushAll)
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuDeviceGetCount) X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuDriverGetVersion)

typedef struct {
#define FUNCTION_POINTER(name) __typeof__(name) *(name);
    CUPTI_FUNCTIONS(FUNCTION_POINTER)
    DRIVER_FUNCTIONS(FUNCTION_POINTER)
} Libraries;

extern Libraries lib;
bool load_libraries(Error *error);
bool find_function(void *library, const char *name, void *function); /* into a function pointer */

/* ---- writer.c. Between log_begin and log_end a thread has the log to itself ---- */
bool log_open(void);
void log_begin(void);
void log_end(void);
LogEntry log_entry(LogKind kind);
void log_add(LogEntry entry, const void *extra);
void log_bytes(const void *entries, size_t size);
uint32_t log_name(const char *name);            /* its id */
void log_text(LogKind kind, const char *words); /* takes the log by itself */

void utf8_from_wide(const wchar_t *wide, char *utf8, size_t size); /* cuts what does not fit */

/* ---- queue.c. The program's threads add their entries here, and so never wait for the file ----
 */
void queue_start(void);    /* once CUPTI and the log are there */
int64_t time_now_ns(void); /* on CUPTI's clock */
void queue_add(LogEntry entry,
               const char *words); /* as the calling thread's. `words` may be NULL */
void queue_flush(void);
const char *queue_intern(const char *string); /* as id_map_intern, for any thread */

/* ---- activity.c ---- */
void stock_buffers(void); /* before CUPTI can ask for one */
void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *max_records);
void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t used);
bool records_still_arrive(void); /* flushes all */

/* ---- calls.c ---- */
void choose_calls(CUpti_SubscriberHandle subscriber, bool flush_after_syncs);
void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void *data);

/* ---- native_stack.c and python_stack.c. A site is a hash of the calling thread's stack, or 0 ----
 */
static inline uint64_t site_with(uint64_t site, uint64_t frame) {
    site = (site ^ frame) * 0x9E3779B97F4A7C15U;
    return site ^ site >> 29;
}

bool is_new_site(uint64_t site);
void log_site(LogKind kind, uint64_t site, const char *words);
uint64_t native_site(void);
void find_python(void);
bool python_is_running(void); /* and of a version whose frames can be read */
uint64_t python_site(void);

/* ---- python_samples.c ---- */
bool start_python_samples(Error *error);
void sample_from(int64_t ns); /* the calling thread's gap begins then. 0 for none */

/* ---- start.c ---- */
void flush_soon(void);
bool start_thread(void *(*function)(void *), Error *error);
