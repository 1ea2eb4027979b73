#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A signal to the whole process group, as from a terminal, reaches the program by itself, and one
 * to this process alone must be passed on. Only a second member of the group can tell them apart.
 */
typedef struct {
    pid_t process;
    int reports; /* a byte for each signal that it got */
} Witness;

static Witness start_witness(const sigset_t *signals) {
    int ends[2];
    pid_t parent = getpid();
    if (pipe(ends) != 0)
        return (Witness){-1, -1};
    pid_t process = fork();
    for (int descriptor = 0; process == 0 && descriptor <= STDERR_FILENO; descriptor++)
        if (descriptor != ends[1])
            close(descriptor);
    while (process == 0 && getppid() == parent)
        if (sigtimedwait(signals, NULL, &(struct timespec){1, 0}) > 0 && write(ends[1], "", 1) != 1)
            break;
    if (process == 0)
        _exit(0);
    close(ends[1]);
    return (Witness){process, ends[0]};
}

static bool went_to_group(Witness witness) {
    char report = 0;
    return poll(&(struct pollfd){witness.reports, POLLIN, 0}, 1, 100) > 0 &&
           read(witness.reports, &report, 1) == 1;
}

static void stop_witness(Witness witness) {
    if (witness.process > 0 && kill(witness.process, SIGKILL) == 0)
        waitpid(witness.process, NULL, 0);
    if (witness.reports >= 0)
        close(witness.reports);
}

/* Returns why it does not start, or 0. */
static int start(char *const *words, const sigset_t *mask, pid_t *program) {
    int ends[2];
    if (pipe(ends) != 0)
        return errno;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    *program = fork();
    int reason = *program < 0 ? errno : 0;
    if (*program == 0) {
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(words[0], words);
        reason = errno;
        _exit(write(ends[1], &reason, sizeof reason) < 0);
    }
    close(ends[1]);
    if (*program > 0 && read(ends[0], &reason, sizeof reason) > 0)
        waitpid(*program, NULL, 0);
    close(ends[0]);
    return reason;
}

static int wait_for(pid_t program, const sigset_t *signals) {
    Witness witness = start_witness(signals);
    int outcome = 0;
    while (waitpid(program, &outcome, WNOHANG) == 0) {
        int number = sigwaitinfo(signals, NULL);
        if (number > 0 && number != SIGCHLD && !went_to_group(witness))
            kill(program, number);
    }
    stop_witness(witness);
    while (sigtimedwait(signals, NULL, &(struct timespec){0, 0}) > 0)
        continue; /* those that ended the program must not end this process too */
    return outcome;
}

bool run_program(char *const *words, int *status, bool *interrupted, Error *error) {
    static const int awaited[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigset_t mask;
    sigemptyset(&signals);
    for (int i = 0; i < COUNT_OF(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL); /* if that were ignored, there would be no status to wait for */
    sigprocmask(SIG_BLOCK, &signals, &mask);
    pid_t program = 0;
    int reason = start(words, &mask, &program);
    int outcome = reason == 0 ? wait_for(program, &signals) : 0;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    *interrupted = WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGINT;
    *status = WIFSIGNALED(outcome) ? 128 + WTERMSIG(outcome) : WEXITSTATUS(outcome);
    if (reason == 0)
        return true;
    *status = reason == ENOENT ? 127 : 126;
    return FAIL(error, "cannot start %s: %s", words[0], strerror(reason));
}
