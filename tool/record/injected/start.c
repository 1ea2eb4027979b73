/* Starts the recording when CUDA starts, flushes it as it goes, and ends it with the program. */
#include "injected.h"

#include "machine.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FLUSH_PERIOD_NS (100 * MS)

static pid_t owner;
static sem_t wake, ended;
static atomic_bool ending;

void flush_soon(void) {
    sem_post(&wake);
}

static void wait_for(sem_t *semaphore, int64_t ns) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    ns += until.tv_nsec;
    until = (struct timespec){until.tv_sec + ns / SECOND, ns % SECOND};
    while (sem_timedwait(semaphore, &until) != 0 && errno == EINTR)
        continue;
}

static void log_gpu(int device) {
    Gpu gpu;
    memset(&gpu, 0, sizeof gpu);
    const struct {
        int *field;
        CUdevice_attribute attribute;
    } limits[] = {
        {&gpu.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&gpu.minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&gpu.sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&gpu.warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
        {&gpu.threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
        {&gpu.threads_per_sm, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
        {&gpu.blocks_per_sm, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
        {&gpu.registers_per_sm, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
        {&gpu.shared_bytes_per_sm, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
        {&gpu.shared_bytes_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {&gpu.shared_bytes_reserved, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK},
        {&gpu.copy_engines, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT},
    };
    lib.cuDeviceGetName(gpu.name, sizeof gpu.name - 1, device);
    for (int i = 0; i < COUNT_OF(limits); i++)
        lib.cuDeviceGetAttribute(limits[i].field, limits[i].attribute, device);
    LogEntry entry = log_entry(LOG_GPU);
    entry.device = (uint32_t)device;
    entry.extra_bytes = sizeof gpu;
    log_begin();
    log_add(entry, &gpu);
    log_end();
}

/* False until CUDA has started. */
static bool log_gpus(void) {
    int count = 0;
    if (lib.cuDeviceGetCount(&count) != CUDA_SUCCESS)
        return false;
    for (int device = 0; device < count; device++)
        log_gpu(device);
    return true;
}

static void *keep_flushing(void *unused) {
    (void)unused;
    for (bool has_gpus = false; !ending;) {
        wait_for(&wake, has_gpus ? FLUSH_PERIOD_NS : FLUSH_PERIOD_NS / 10);
        while (sem_trywait(&wake) == 0)
            continue;
        has_gpus = has_gpus || log_gpus();
        lib.cuptiActivityFlushAll(0);
        queue_flush();
    }
    if (!records_still_arrive())
        log_text(LOG_PROBLEM, "a profiler within the program took CUPTI over. What ran from then "
                              "on is missing: switch that profiler off");
    queue_flush();
    log_text(LOG_END, "");
    sem_post(&ended);
    return NULL;
}

/* The wait has a limit, since a program may exit from a signal handler while it holds a lock. */
static void finish(void) {
    if (getpid() != owner) /* a forked child inherits this function, but has no CUDA */
        return;
    ending = true;
    flush_soon();
    wait_for(&ended, 10 * SECOND);
}

/* Such a process, as a worker of Python's multiprocessing is, often ends with _exit. */
static bool was_forked_without_exec(void) {
    enum { FLAGS_FIELD = 6, FORKED_WITHOUT_EXEC = 0x40 }; /* see proc(5) */
    char line[1024] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    const char *rest = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file)
        fclose(file);
    int64_t flags = 0;
    return rest && parse_integer(word_of(rest + 2, FLAGS_FIELD).s, &flags) &&
           flags & FORKED_WITHOUT_EXEC;
}

static bool succeeds(CUptiResult result, Error *error) {
    const char *name = "an unknown error";
    if (result == CUPTI_SUCCESS)
        return true;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return FAIL(error,
                    "another profiler or debugger is using CUPTI, which serves one at a time");
    lib.cuptiGetResultString(result, &name);
    return FAIL(error, "CUPTI does not start: %s", name);
}

/* The program's signals must not be delivered to it. */
bool start_thread(void *(*function)(void *), Error *error) {
    pthread_t thread;
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int result = pthread_create(&thread, NULL, function, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return result == 0 || FAIL(error, "a thread does not start: %s", strerror(result));
}

static bool start(Error *error) {
    /* The kind KERNEL would run the kernels one at a time. Those of calls, syncs and events would
     * slow every call of the program's: see calls.c. */
    static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                               CUPTI_ACTIVITY_KIND_MEMCPY,
                                               CUPTI_ACTIVITY_KIND_MEMCPY2,
                                               CUPTI_ACTIVITY_KIND_MEMSET,
                                               CUPTI_ACTIVITY_KIND_STREAM,
                                               CUPTI_ACTIVITY_KIND_CONTEXT};
    CUpti_SubscriberHandle subscriber = NULL;
    sem_init(&wake, 0, 0);
    sem_init(&ended, 0, 0);
    stock_buffers();
    bool ok = load_libraries(error) &&
              succeeds(lib.cuptiSubscribe(&subscriber, on_call, NULL), error) &&
              succeeds(lib.cuptiActivityRegisterCallbacks(give_buffer, take_buffer), error);
    for (int k = 0; ok && k < COUNT_OF(kinds); k++)
        ok = succeeds(lib.cuptiActivityEnable(kinds[k]), error);
    if (!ok)
        return false;
    queue_start();
    choose_calls(subscriber, was_forked_without_exec());
    return start_python_samples(error) && start_thread(keep_flushing, error);
}

static void log_settings(void) {
    Pairs settings = {0};
    Error error;
    describe_scheduling_variables(&settings, &error);
    for (size_t i = 0; i < settings.count; i++)
        log_text(LOG_SETTING, text("%s=%s", settings.items[i].key, settings.items[i].value).s);
    pairs_free(&settings);
}

__attribute__((visibility("default"))) int InitializeInjection(void);

/* CUDA calls this from cuInit. The program goes on, whatever happens here. */
int InitializeInjection(void) {
    Error error;
    if (owner != 0 || !log_open())
        return 1;
    owner = getpid();
    log_text(LOG_SETTING, ""); /* the log then names its process, however soon that dies */
    log_settings();
    if (start(&error)) {
        atexit(finish);
    } else {
        log_text(LOG_PROBLEM, error.message);
        log_text(LOG_END, "");
    }
    return 1;
}
