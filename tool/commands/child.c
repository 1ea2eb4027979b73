#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

static bool redirect(int descriptor, const char *file_name) {
    if (!file_name)
        return true;
    int opened = open(file_name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return opened >= 0 && dup2(opened, descriptor) >= 0;
}

__attribute__((noreturn)) static void become(const Path *words, size_t count, const char *output,
                                             const char *errors) {
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* not even SIGKILL leaves it behind */
#endif
    const char **argv = (const char **)calloc(count + 1, sizeof *argv);
    for (size_t i = 0; argv && i < count; i++)
        argv[i] = words[i].s;
    if (argv && redirect(STDOUT_FILENO, output) && redirect(STDERR_FILENO, errors))
        execv(words[0].s, (char *const *)argv);
    perror(words[0].s);
    _exit(STATUS_FAILED);
}

int child_run(const Path *words, size_t count, const char *output, const char *errors,
              Error *error) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        become(words, count, output, errors);
    if (child < 0) {
        error_set(error, "cannot start a process: %s", strerror(errno));
        return STATUS_FAILED;
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    if (WTERMSIG(status) == SIGALRM)
        error_set(error, "the GPU or its driver stopped answering");
    else if (not_stopped(error))
        error_set(error, "the measuring process died: %s", strsignal(WTERMSIG(status)));
    return STATUS_FAILED;
}
