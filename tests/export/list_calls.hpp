// Lets the host's C++ compiler build an exported program so that it prints its CUDA calls in place
// of making them, for tests/e2e/export_calls.sh. That shows which calls the loops issue, and in which
// order. No kernel works and no time is taken: tests/gpu/export.sh does that on a GPU.
#undef NDEBUG
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define __global__
#define __device__
#define __forceinline__
#define __CUDA_ARCH__ 900
#define __syncthreads()
#define __umulhi(...) 0
#define atomicMin(...) (void)0
#define atomicMax(...) (void)0
#define setenv(name, value, overwrite) printf("env %s=%s\n", name, value)

enum cudaError_t { cudaSuccess };
enum { cudaStreamDefault, cudaStreamNonBlocking, cudaEventDisableTiming };
enum { cudaStreamCaptureModeGlobal, cudaGraphInstantiateFlagUseNodePriority };
enum { cudaFuncAttributeMaxDynamicSharedMemorySize, cudaDevAttrComputeCapabilityMajor };
enum { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
static struct { int x; } threadIdx, blockIdx;
struct float4 { float x, y, z, w; };

struct Stream { int number; bool in_capture; int partition; };
struct Event { bool timing, recorded; };
struct Memory { bool on_device, allocated; long long bytes; void **variable; int number; bool mapped; };
struct Call { const char *word; Stream *stream; Event *event; char rest[256]; };
struct Graph { int number, count; Call calls[1000]; };
typedef Stream *cudaStream_t;
typedef Event *cudaEvent_t;
typedef Graph *cudaGraph_t, *cudaGraphExec_t;

// The GPU of list_steps.c.
struct cudaDeviceProp {
    int major, multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    size_t sharedMemPerMultiprocessor, sharedMemPerBlockOptin, reservedSharedMemPerBlock;
    int regsPerMultiprocessor, l2CacheSize;
};

namespace listing {
typedef const void *Kernel;
static int runs, streams, events, buffers, graphs, memory_count;
static bool on; // in the first run after the warm-ups
static Stream legacy;
static Graph *capture;
static Memory memory[10000];
static unsigned long long pool_keeps;

static void print(const Call &call, int graph) {
    printf("%s%s", graph ? "node " : "", call.word);
    if (call.stream) printf(" stream=%d", call.stream->number);
    if (call.event) { // a graph's events are its own
        static struct { Event *event; int graph; } seen[10000];
        int e = 0;
        while (e < events && (seen[e].event != call.event || seen[e].graph != graph)) e++;
        seen[e] = {call.event, graph};
        events += e == events;
        printf(" event=%d", e);
    }
    printf("%s\n", call.rest);
}

template <typename... Values>
static cudaError_t note(const char *word, Stream *stream, Event *event, const char *format = "%s",
                        Values... values) {
    Call call = {word, stream, event, ""};
    snprintf(call.rest, sizeof call.rest, format, values..., "");
    assert(!capture || stream->in_capture);
    if (capture) capture->calls[capture->count++] = call;
    else if (on) print(call, 0);
    return cudaSuccess;
}

static Memory *find(const void *pointer) { // or NULL for pageable memory
    return pointer >= memory && pointer < memory + memory_count ? (Memory *)pointer : NULL;
}

static Memory *allocate(void **variable, long long bytes, bool on_device) {
    Memory *own = memory;
    while (own < memory + memory_count && (!runs || own->variable != variable)) own++;
    if (own == memory + memory_count) memory[memory_count++].number = -1;
    assert(!own->allocated); // each run frees what it allocates
    *own = {on_device, true, bytes, variable, own->number < 0 && on ? buffers++ : own->number};
    *variable = own;
    return own;
}

static void check_room(const void *pointer, long long bytes, bool on_device) {
    Memory *own = find(pointer);
    assert(own ? own->on_device == on_device && own->bytes >= bytes : pointer && !on_device);
}

static Stream *new_stream(int nonblocking, int priority, int partition) {
    printf("stream nonblocking=%d priority=%d partition=%d\n", nonblocking, priority < -5 ? -5 : priority, partition);
    return new Stream{++streams, false, partition};
}

static Stream *per_thread_stream() {
    puts("stream per-thread");
    return new Stream{++streams};
}

// It runs when it is joined, so that each thread's calls stay together.
struct Thread {
    void (*function)();
    int count, indexes[3];
    template <typename... Indexes>
    Thread(void (*f)(Indexes...), Indexes... i)
        : function((void (*)())f), count(sizeof...(i)), indexes{i...} {}
    void join() const {
        note("thread", NULL, NULL);
        if (count == 0) function();
        if (count == 1) ((void (*)(int))function)(indexes[0]);
        if (count == 2) ((void (*)(int, int))function)(indexes[0], indexes[1]);
        if (count == 3) ((void (*)(int, int, int))function)(indexes[0], indexes[1], indexes[2]);
    }
};
} // namespace listing

static Stream *const cudaStreamLegacy = &listing::legacy;
#define IGNORED(call) template <typename... T> static cudaError_t call(T &&...) { return cudaSuccess; }
IGNORED(cudaGetLastError)
IGNORED(cudaGraphDestroy)
IGNORED(cudaMemset)
IGNORED(cudaMemcpyToSymbol)
#define DONE(...) { __VA_ARGS__; return cudaSuccess; }
#define API static cudaError_t

static const char *cudaGetErrorString(cudaError_t) { return ""; }
API cudaGetDeviceProperties(cudaDeviceProp *p, int) DONE(*p = {9, 132, 2048, 32, 233472, 232448, 1024, 65536, 50 << 20})
API cudaDeviceGetAttribute(int *major, int, int) DONE(*major = 9)
API cudaDeviceGetStreamPriorityRange(int *low, int *high) DONE(*low = 0, *high = -5)
API cudaStreamCreateWithPriority(Stream **s, int flags, int priority) DONE(*s = listing::new_stream(flags, priority, 0))
API cudaStreamCreateWithFlags(Stream **s, int flags) DONE(cudaStreamCreateWithPriority(s, flags, 0))
API cudaStreamCreate(Stream **s) DONE(cudaStreamCreateWithFlags(s, 0))
API cudaEventCreate(Event **e) DONE(*e = new Event{true})
API cudaEventCreateWithFlags(Event **e, int) DONE(*e = new Event{false})
API cudaEventElapsedTime(float *ms, Event *from, Event *to) DONE(assert(from->recorded && to->recorded); *ms = 0)

API cudaMallocHost(void **p, long long bytes) DONE(listing::allocate(p, bytes, false))
API cudaMalloc(void **p, long long bytes) DONE(
    listing::note("malloc", NULL, NULL, " buffer=%d bytes=%lld", listing::allocate(p, bytes, true)->number, bytes))
API cudaFree(void *p) {
    if (!p) return cudaSuccess;
    assert(listing::find(p)->allocated);
    listing::find(p)->allocated = false;
    return listing::note("free", NULL, NULL, " buffer=%d", listing::find(p)->number);
}
enum { cudaHostAllocMapped, cudaMemPoolAttrReleaseThreshold, cudaEventRecordExternal };
typedef int cudaMemPool_t;
API cudaHostAlloc(void **p, long long bytes, int) DONE(listing::allocate(p, bytes, false)->mapped = true)
API cudaDeviceGetDefaultMemPool(cudaMemPool_t *, int) DONE()
API cudaMemPoolSetAttribute(cudaMemPool_t, int, unsigned long long *bytes) DONE(listing::pool_keeps = *bytes)
API cudaMallocAsync(void **p, long long bytes, Stream *s) DONE(
    listing::note("malloc", s, NULL, " buffer=%d bytes=%lld keep=%llu", listing::allocate(p, bytes, true)->number,
                  bytes, listing::pool_keeps))
API cudaFreeAsync(void *p, Stream *s) {
    assert(s && listing::find(p)->allocated);
    listing::find(p)->allocated = false;
    return listing::note("free", s, NULL, " buffer=%d", listing::find(p)->number);
}
API cudaMemsetAsync(void *to, int, long long bytes, Stream *s) DONE(
    listing::check_room(to, bytes, true);
    listing::note("memset", s, NULL, " bytes=%lld", bytes))
API cudaMemcpyAsync(void *to, void *from, long long bytes, int kind, Stream *s, const char *how = "") {
    const char *directions[] = {"h2d", "d2h", "d2d"};
    listing::check_room(to, bytes, kind != cudaMemcpyDeviceToHost);
    listing::check_room(from, bytes, kind != cudaMemcpyHostToDevice);
    return listing::note("copy", s, NULL, " bytes=%lld %s%s%s", bytes, directions[kind],
                         listing::find(to) && listing::find(from) ? "" : " pageable", how);
}
API cudaMemcpy(void *to, void *from, long long bytes, int kind) DONE(
    cudaMemcpyAsync(to, from, bytes, kind, cudaStreamLegacy, " blocking"))

API cudaDeviceSynchronize() DONE(listing::note("sync", NULL, NULL))
API cudaStreamSynchronize(Stream *s) DONE(assert(s); listing::note("sync", s, NULL))
API cudaEventSynchronize(Event *e) DONE(assert(e); listing::note("sync", NULL, e))
API cudaLaunchHostFunc(Stream *s, void (*)(void *), void *ns) DONE(
    listing::note("callback", s, NULL, " ns=%lld", (long long)ns))
API cudaEventRecord(Event *e, Stream *s = cudaStreamLegacy) {
    if (!e->timing) return listing::note("event_record", s, e);
    assert(!listing::capture); // it would only order the nodes, and take no time
    e->recorded = true;
    return listing::note("timing event", s, NULL);
}
API cudaEventRecordWithFlags(Event *e, Stream *s, int flags) DONE(
    assert(e->timing && listing::capture && flags == cudaEventRecordExternal);
    listing::note("timing event", s, NULL))
API cudaStreamWaitEvent(Stream *s, Event *e) DONE(assert(e); listing::note("event_wait", s, e))

API cudaStreamBeginCapture(Stream *s, int) DONE(
    listing::capture = new Graph{++listing::graphs}; s->in_capture = true)
API cudaStreamEndCapture(Stream *s, Graph **g) DONE(
    *g = listing::capture; listing::capture = NULL; s->in_capture = false)
API cudaGraphInstantiateWithFlags(Graph **ready, Graph *g, int) DONE(*ready = g)
API cudaGraphLaunch(Graph *g, Stream *s) {
    listing::note("graph_launch", s, NULL);
    for (int n = 0; listing::on && n < g->count; n++) listing::print(g->calls[n], g->number);
    return cudaSuccess;
}

// In place of the calls that fork a stream from the capture's first, and join it again.
static void set_captured(Stream *s, bool in_capture) {
    assert(s->in_capture != in_capture);
    s->in_capture = in_capture;
}

#include "list_launches.hpp"
#include "list_partitions.hpp"
