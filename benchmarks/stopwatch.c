/* Runs a command, and writes its time and its peak memory as samples to two descriptors. */
#include "commands/process.h"
#include "machine.h"

#include <sys/resource.h>

#ifdef __APPLE__
#define MAXRSS_UNIT 1LL
#else
#define MAXRSS_UNIT 1024LL
#endif

int main(int argc, char **argv) {
    Error error = {"usage: stopwatch COMMAND... 3>>TIMES_FILE 4>>MEMORY_FILE"};
    ChildProcess child = {.words = (const char *const *)argv + 1};
    int64_t start_ns = host_now_ns();
    if (argc < 2 || !process_run(&child, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return argc < 2 ? STATUS_USAGE : STATUS_FAILED;
    }
    struct rusage used;
    bool ok = child.status == 0 && getrusage(RUSAGE_CHILDREN, &used) == 0 &&
              dprintf(3, "%lldns\n", (long long)(host_now_ns() - start_ns)) > 0 &&
              dprintf(4, "%lldB\n", used.ru_maxrss * MAXRSS_UNIT) > 0;
    return ok ? STATUS_DONE : STATUS_FAILED;
}
