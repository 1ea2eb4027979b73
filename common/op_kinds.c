#include "op_kinds.h"

#define WORK .is_work = true, .runs = true, .starts_work = true

const OpKindInfo op_kinds[OP_KIND_COUNT] = {
    [OP_NONE] = {.file_word = "", .display_word = "call"},
    [OP_KERNEL] = {"kernel", "kernel", WORK},
    [OP_COPY] = {"copy", "copy", "cudaMemcpyAsync", WORK},
    [OP_MEMSET] = {"memset", "memset", "cudaMemsetAsync", WORK},
    [OP_CALLBACK] = {"callback", "host function", "cudaLaunchHostFunc", .runs = true,
                     .names_stream = true},
    [OP_STREAM_CREATE] = {.file_word = "stream_create", .display_word = "call"},
    [OP_EVENT_RECORD] = {"event_record", "record", "cudaEventRecord", .names_stream = true},
    [OP_EVENT_WAIT] = {"event_wait", "event wait", "cudaStreamWaitEvent", .names_stream = true},
    [OP_SYNC] = {"sync", "sync", "cudaDeviceSynchronize", .names_stream = true},
    [OP_MALLOC] = {"malloc", "malloc", "cudaMalloc", .allocates = true},
    [OP_FREE] = {"free", "free", "cudaFree", .allocates = true},
    [OP_GRAPH_LAUNCH] = {"graph_launch", "graph launch", "cudaGraphLaunch", .starts_work = true,
                         .names_stream = true},
    [OP_CALL] = {.file_word = "call", .display_word = "call"},
    [OP_HOST_WORK] = {.file_word = "host_work", .display_word = "host work"},
};
