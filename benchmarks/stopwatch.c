/* Runs a command, and adds its time and its peak memory to two files of samples. */
#include "machine.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

extern char **environ;

#ifdef __APPLE__
#define MAXRSS_UNIT 1
#else
#define MAXRSS_UNIT KIB
#endif

static bool add_sample(const char *file_name, int64_t value, const char *unit) {
    FILE *file = fopen(file_name, "a");
    if (file)
        fprintf(file, "%lld%s\n", (long long)value, unit);
    bool ok = file && fclose(file) == 0;
    if (!ok)
        perror(file_name);
    return ok;
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fputs("usage: stopwatch TIMES_FILE MEMORY_FILE COMMAND...\n", stderr);
        return STATUS_USAGE;
    }
    pid_t child = 0;
    int64_t start_ns = host_now_ns();
    int problem = posix_spawnp(&child, argv[3], NULL, NULL, argv + 3, environ);
    if (problem) {
        fprintf(stderr, "stopwatch: %s does not start: %s\n", argv[3], strerror(problem));
        return STATUS_FAILED;
    }
    int status = 0;
    struct rusage used;
    bool ok = wait4(child, &status, 0, &used) == child && status == 0 &&
              add_sample(argv[1], host_now_ns() - start_ns, "ns") &&
              add_sample(argv[2], used.ru_maxrss * MAXRSS_UNIT, "B");
    return ok ? STATUS_DONE : STATUS_FAILED;
}
