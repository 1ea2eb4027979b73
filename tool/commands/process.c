#include "process.h"

#include "machine.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#include <sys/prctl.h>
#endif

enum { STOP_SIGNAL_COUNT = 4, STOP_GRACE_S = 5, TIME_LIMIT_GRACE_S = 10, MAX_CAPTURED = 1 << 20 };
static const int relayed[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
static void (*before_relay[COUNT_OF(relayed)])(int);
static volatile sig_atomic_t stop_signal;
static int arrivals[2] = {-1,
                          -1}; /* a pipe with a byte per signal, so that poll can wait for one */

Path own_folder(void) {
    Path self = path("/proc/self/exe");
#ifdef __APPLE__
    _NSGetExecutablePath(self.s, &(uint32_t){sizeof self.s});
#elif defined(__linux__)
    if (!path_exists(self.s))
        self = path("%s", (const char *)getauxval(AT_EXECFN)); // NOLINT(performance-no-int-to-ptr)
#endif
    Path real;
    return realpath(self.s, real.s) ? path("%.*s", (int)(base_name(real.s) - real.s) - 1, real.s)
                                    : (Path){""};
}

static void announce(int number) {
    int reason = errno;
    if (write(arrivals[1], &(char){(char)number}, 1) < 0)
        errno = reason;
}

static void note_stop(int number) {
    stop_signal = number;
    announce(SIGCHLD); /* only to end the poll */
}

static void remove_outputs_and_die(int number) {
    unlink_open_outputs(); // NOLINT(bugprone-signal-handler): it only calls unlink
    signal(number, SIG_DFL);
    raise(number);
}

/* A shell has its background jobs ignore SIGINT, which a command that catches it overrides. What
 * nohup asks for always holds. */
void catch_stop_signals(bool catch) {
    static bool ignored[STOP_SIGNAL_COUNT];
    for (int i = 0; i < STOP_SIGNAL_COUNT; i++) {
        ignored[i] |= signal(relayed[i], catch ? note_stop : remove_outputs_and_die) == SIG_IGN;
        if (ignored[i] && (!catch || relayed[i] == SIGHUP))
            signal(relayed[i], SIG_IGN);
    }
}

bool not_stopped(Error *error) {
    return !stop_signal || (error && FAIL(error, "stopped by a signal"));
}

/* Takes the result of pipe or socketpair. The ends are closed at an exec, and are none of the
 * standard three, even if the user has closed those. */
static bool make_private(int result, int ends[2]) {
    for (int i = 0; i < 2 && result == 0; i++) {
        int moved = fcntl(ends[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(ends[i]);
        ends[i] = moved;
    }
    return ends[0] >= 0 && ends[1] >= 0;
}

static bool redirect(int descriptor, ChildStream how, int capture_pipe) {
    return how == CHILD_INHERIT ||
           dup2(how == CHILD_CAPTURE ? capture_pipe : open("/dev/null", O_RDWR), descriptor) >= 0;
}

/* Returns only if the program does not start. */
static void become(const ChildProcess *child, int capture_pipe) {
#ifdef __linux__
    if (child->role == CHILD_HELPER)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
    if ((child->role != CHILD_GROUP || setpgid(0, 0) == 0) &&
        (!child->folder || chdir(child->folder) == 0) &&
        redirect(STDIN_FILENO, child->role == CHILD_FOREGROUND ? CHILD_INHERIT : CHILD_DISCARD,
                 -1) &&
        redirect(STDOUT_FILENO, child->output, capture_pipe) &&
        redirect(STDERR_FILENO, child->errors, capture_pipe))
        execvp(child->words[0], (char *const *)child->words);
}

/* A group's companion ends the group when it is told the seconds of grace, or when this program
 * dies, even of SIGKILL. */
static void end_group_when_told(pid_t group, int socket) {
    char grace_s = 0;
    setpgid(0, 0);
    int tenths = 10 * (read(socket, &grace_s, 1) == 1 ? grace_s : TIME_LIMIT_GRACE_S);
    kill(-group, SIGTERM);
    while (kill(-group, SIGCONT) == 0 && tenths-- > 0)
        poll(NULL, 0, 100);
    kill(-group, SIGKILL);
}

/* A signal to the whole process group, as from a terminal, reaches a foreground child by itself,
 * and one to this process alone must be passed on. Only another member can tell them apart. */
static void report_signals(int socket, const sigset_t *mask) {
    arrivals[1] = socket;
    sigprocmask(SIG_SETMASK, mask, NULL);
    while (read(socket, &(char){0}, 1) < 0 && errno == EINTR)
        continue;
}

static bool went_to_group(const ChildProcess *child) {
    return poll(&(struct pollfd){child->companion_socket, POLLIN, 0}, 1, 100) > 0 &&
           read(child->companion_socket, &(char){0}, 1) == 1;
}

static void start_companion(ChildProcess *child, const sigset_t *mask) {
    int ends[2] = {-1, -1};
    for (int i = 0; child->role == CHILD_FOREGROUND && i < COUNT_OF(relayed); i++)
        before_relay[i] = signal(relayed[i], announce);
    if (make_private(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ends))
        child->companion = fork();
    if (child->companion == 0) {
        close(ends[0]);
        for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
            close(descriptor);
        if (child->role == CHILD_GROUP)
            end_group_when_told(child->pid, ends[1]);
        else
            report_signals(ends[1], mask);
        _exit(0);
    }
    close(ends[1]);
    child->companion_socket = ends[0];
}

/* Returns why it does not start, or 0. */
static int spawn(ChildProcess *child, int capture_pipe, const sigset_t *mask) {
    int report[2] = {-1, -1};
    if (!make_private(pipe(report), report))
        return errno;
    child->pid = fork();
    int reason = child->pid < 0 ? errno : 0;
    if (child->pid == 0) {
        sigprocmask(SIG_SETMASK, mask, NULL);
        become(child, capture_pipe);
        _exit(write(report[1], &(int){errno}, sizeof reason) < 0);
    }
    close(report[1]);
    if (read(report[0], &reason, sizeof reason) > 0)
        waitpid(child->pid, NULL, 0);
    close(report[0]);
    return reason;
}

bool process_start(ChildProcess *child, Error *error) {
    bool captures = child->output == CHILD_CAPTURE || child->errors == CHILD_CAPTURE;
    int capture[2] = {-1, -1};
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    signal(SIGCHLD, announce);
    fflush(NULL);
    child->companion = child->companion_socket = -1;
    child->deadline_ns = host_now_ns() + child->time_limit_s * SECOND;
    child->captured = captures ? calloc(MAX_CAPTURED + 1, 1) : NULL;
    bool ready = (arrivals[0] >= 0 || make_private(pipe(arrivals), arrivals)) &&
                 fcntl(arrivals[1], F_SETFL, O_NONBLOCK) == 0 &&
                 (!captures || (child->captured && make_private(pipe(capture), capture)));
    int reason = ready ? spawn(child, capture[1], &mask) : errno;
    close(capture[1]);
    child->capture_pipe = capture[0];
    if (reason == 0 && child->role != CHILD_HELPER)
        start_companion(child, &mask);
    sigdelset(&mask, SIGCHLD);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (reason == 0)
        return true;
    close(capture[0]);
    free(child->captured);
    child->captured = NULL;
    child->status = reason == ENOENT ? 127 : 126;
    return FAIL(error, "cannot start %s: %s", child->words[0], strerror(reason));
}

static void stop(const ChildProcess *child, int number, char grace_s) {
    if (child->role != CHILD_GROUP)
        kill(child->pid, number);
    else if (send(child->companion_socket, &grace_s, 1, MSG_NOSIGNAL) != 1)
        kill(-child->pid, number);
}

/* Waits for output or a signal, and says whether there was output. Its end is what is kept, since
 * the reason for a failure comes last. */
static bool take_event(ChildProcess *child, int timeout_ms) {
    struct pollfd sources[] = {{arrivals[0], POLLIN, 0}, {child->capture_pipe, POLLIN, 0}};
    char bytes[1 << 16];
    poll(sources, COUNT_OF(sources), timeout_ms);
    if (sources[0].revents && read(arrivals[0], bytes, 1) == 1 && bytes[0] != SIGCHLD &&
        child->role == CHILD_FOREGROUND && child->pid && !went_to_group(child))
        kill(child->pid, bytes[0]);
    ssize_t count = sources[1].revents ? read(child->capture_pipe, bytes, sizeof bytes) : -1;
    if (count == 0) {
        close(child->capture_pipe);
        child->capture_pipe = -1;
    } else if (count > 0) {
        char *end = strchr(child->captured, '\0');
        if (end + count > child->captured + MAX_CAPTURED) {
            memmove(child->captured, end - MAX_CAPTURED / 2, MAX_CAPTURED / 2);
            end = child->captured + MAX_CAPTURED / 2;
        }
        for (ssize_t i = 0; i < count; i++)
            if (bytes[i])
                *end++ = bytes[i];
        *end = '\0';
    }
    return count > 0;
}

void process_wait(ChildProcess *child) {
    int outcome = 0;
    bool stopping = false;
    while (waitpid(child->pid, &outcome, WNOHANG) == 0) {
        int64_t left_ms = (child->deadline_ns - host_now_ns()) / MS;
        bool limited = child->time_limit_s > 0 && !stopping;
        child->timed_out = limited ? left_ms <= 0 : child->timed_out;
        if (!stopping && (child->timed_out || stop_signal)) {
            stop(child, child->timed_out ? SIGKILL : stop_signal,
                 child->timed_out ? TIME_LIMIT_GRACE_S : STOP_GRACE_S);
            stopping = true;
        } else {
            take_event(child, limited ? (int)MIN(left_ms, INT32_MAX) : -1);
        }
    }
    child->signal = WIFSIGNALED(outcome) ? WTERMSIG(outcome) : 0;
    child->status = child->signal ? 128 + child->signal : WEXITSTATUS(outcome);
    if (child->role == CHILD_GROUP)
        stop(child, SIGKILL, STOP_GRACE_S);
    child->pid = 0;
    close(child->companion_socket);
    while (child->companion > 0 && waitpid(child->companion, NULL, 0) < 0 && errno == EINTR)
        continue;
    for (int reads = 0; reads < 16 && take_event(child, 0); reads++)
        continue; /* what a full pipe holds, though a process that got away may write for ever */
    close(child->capture_pipe);
    for (int i = 0; child->role == CHILD_FOREGROUND && i < COUNT_OF(relayed); i++)
        signal(relayed[i], before_relay[i]);
}

bool process_run(ChildProcess *child, Error *error) {
    if (!process_start(child, error))
        return false;
    process_wait(child);
    return true;
}
