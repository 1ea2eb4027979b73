/* The library that CUDA loads into a recorded program. It prints nothing, and changes neither the
 * program's signals nor its exit. Only the files of this folder use this header. */
#pragma once

#include "cuda_calls.h"
#include "record/log.h"

#include <cupti.h>

/* ---- libraries.c ---- */

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiSubscribe)                                                                              \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiGetResultString)                                                                        \
    X(cuptiGetContextId)                                                                           \
    X(cuptiGetStreamIdEx)                                                                          \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityFlushAll)
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuDeviceGetCount) X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuDriverGetVersion)

typedef struct {
#define FUNCTION_POINTER(name) __typeof__(name) *(name);
    CUPTI_FUNCTIONS(FUNCTION_POINTER)
    DRIVER_FUNCTIONS(FUNCTION_POINTER)
    /* These are NULL in an older CUPTI. */
    CUptiResult (*time_events)(uint8_t);
    CUptiResult (*enable_runtime_call)(CUpti_CallbackId, uint8_t);
    CUptiResult (*enable_driver_call)(CUpti_CallbackId, uint8_t);
} Libraries;

extern Libraries lib;
bool load_libraries(Error *error);

/* ---- writer.c. Between log_begin and log_end a thread has the log to itself ---- */
bool log_open(void);
void log_begin(void);
void log_end(void);
void log_leave(void); /* as log_end, but leaves the writing to a later one */
LogEntry log_entry(LogKind kind);
void log_add(LogEntry entry, const void *extra);
uint32_t log_name(const char *name);            /* its id */
void log_text(LogKind kind, const char *words); /* takes the log by itself */

/* ---- activity.c ---- */
void stock_buffers(void); /* before CUPTI can ask for one */
void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *max_records);
void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t used);
bool records_still_arrive(void); /* flushes all */

/* ---- calls.c ---- */
const char *call_name(CUpti_CallbackDomain domain, CUpti_CallbackId id); /* or "" */
void choose_calls(CUpti_SubscriberHandle subscriber, bool flush_after_syncs);
void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void *data);

/* ---- start.c ---- */
void flush_soon(void);
