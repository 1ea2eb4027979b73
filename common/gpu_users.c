#include "gpu_users.h"

#include "files.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

static bool has_gpu_open(const char *descriptors) {
    DIR *folder = opendir(descriptors);
    if (!folder)
        return false;
    bool found = false;
    for (const struct dirent *entry = readdir(folder); entry && !found; entry = readdir(folder)) {
        char target[32] = "";
        found =
            readlink(path("%s/%s", descriptors, entry->d_name).s, target, sizeof target - 1) > 0 &&
            (strncmp(target, "/dev/nvidia", 11) == 0 || strcmp(target, "/dev/dxg") == 0);
    }
    closedir(folder);
    return found;
}

static int count_processes(const char *system, long ours) {
    DIR *folder = opendir(path("%s/proc", system).s);
    if (!folder)
        return 0;
    int count = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        int64_t process = 0;
        if (parse_integer(entry->d_name, &process) && process != getpid() && process != ours)
            count += has_gpu_open(path("%s/proc/%s/fd", system, entry->d_name).s);
    }
    closedir(folder);
    return count;
}

Text describe_gpu_users(const Gpu *gpu, const char *system, long ours) {
    return text("a display: %s; other visible processes with a GPU open: %d; WSL: %s; MPS: %s",
                gpu->watchdog ? "likely (its watchdog is on)" : "no", count_processes(system, ours),
                path_exists(path("%s/dev/dxg", system).s) ? "yes" : "no", mps_text(gpu));
}
