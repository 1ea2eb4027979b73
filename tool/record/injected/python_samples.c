/* What Python does while it makes no CUDA call. A thread notices such a gap, and asks the
 * interpreter to call back from its main thread, which it does at the end of its present step.
 * That needs no signal. The time since the last call or sample goes to the line of that step. */
#include "injected.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PERIOD_NS (500 * US)
#define MIN_GAP_NS (250 * US) /* a shorter one is the dispatch of the next call */

static int (*add_pending_call)(int (*)(void *), void *);

/* In 3.12, a call that is only for the main thread waits until that has given up the GIL once. */
static int (*add_call_for_any_thread)(void *interpreter, int (*)(void *), void *, int only_main);
static void *(*main_interpreter)(void);

/* The main thread's last call, range or sample. 0 within a call, and before its first. */
static _Atomic(int64_t) quiet_since_ns;
static _Atomic(int64_t) asked_about_ns; /* 0 unless a sample is pending */

static bool is_main_thread(void) {
    static _Thread_local enum { NOT_ASKED, MAIN, OTHER } thread;
    if (thread == NOT_ASKED)
        thread = syscall(SYS_gettid) == getpid() ? MAIN : OTHER;
    return thread == MAIN;
}

void sample_from(int64_t ns) {
    if (add_pending_call && is_main_thread())
        atomic_store_explicit(&quiet_since_ns, ns, memory_order_relaxed);
}

static int take_sample(void *unused) {
    (void)unused;
    LogEntry entry = log_entry(LOG_SAMPLE);
    entry.start_ns = atomic_exchange(&asked_about_ns, 0);
    if (entry.start_ns != quiet_since_ns || !is_main_thread()) /* that gap is over, or another's */
        return 0;
    entry.count = (int64_t)python_site();
    entry.end_ns = quiet_since_ns = time_now_ns();
    queue_add(entry, NULL);
    return 0;
}

static bool ask_for_sample(void) {
    return (add_call_for_any_thread
                ? add_call_for_any_thread(main_interpreter(), take_sample, NULL, 0)
                : add_pending_call(take_sample, NULL)) == 0;
}

static void *keep_asking(void *unused) {
    (void)unused;
    for (usleep(PERIOD_NS / US); python_is_running(); usleep(PERIOD_NS / US)) {
        int64_t since_ns = quiet_since_ns;
        if (since_ns == 0 || asked_about_ns != 0 || time_now_ns() - since_ns < MIN_GAP_NS)
            continue;
        asked_about_ns = since_ns;
        if (!python_is_running() || !ask_for_sample())
            asked_about_ns = 0;
    }
    return NULL;
}

bool start_python_samples(Error *error) {
    const unsigned long *version = dlsym(RTLD_DEFAULT, "Py_Version");
    if (version && *version >> 16 == 0x030C &&
        find_function(RTLD_DEFAULT, "PyInterpreterState_Main", (void *)&main_interpreter))
        find_function(RTLD_DEFAULT, "_PyEval_AddPendingCall", (void *)&add_call_for_any_thread);
    return !python_is_running() ||
           !find_function(RTLD_DEFAULT, "Py_AddPendingCall", (void *)&add_pending_call) ||
           start_thread(keep_asking, error);
}
