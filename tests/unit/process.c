#include "commands/process.h"

#include "check.h"
#include "text.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static Error error;

static ChildProcess shell(ChildProcess child, const char *script) {
    child.words = (const char *[]){"sh", "-c", script, NULL};
    EXPECT_OK(process_run(&child, &error));
    child.words = NULL;
    return child;
}

static void expect_captured(ChildProcess child, const char *script, const char *wanted) {
    child = shell(child, script);
    EXPECT_TEXT(child.captured, wanted);
}

static void test_streams_and_statuses(void) {
    const ChildProcess both = {.output = CHILD_CAPTURE, .errors = CHILD_CAPTURE, .folder = "/"};
    expect_captured(both, "cat; pwd; printf 'a\\0b' >&2", "/\nab");
    expect_captured((ChildProcess){.output = CHILD_DISCARD, .errors = CHILD_CAPTURE},
                    "echo out; echo err >&2", "err");
    ChildProcess talker = shell(both, "yes | head -c 5000000; echo last");
    EXPECT(ends_with(talker.captured, "y\nlast"));
    EXPECT_EQUAL(shell((ChildProcess){0}, "exit 3").status, 3);
    ChildProcess killed = shell((ChildProcess){0}, "kill -KILL $$");
    EXPECT(killed.signal == SIGKILL && killed.status == 128 + SIGKILL && !killed.timed_out);
    ChildProcess absent = {.words = (const char *[]){"./nothing", NULL}, .output = CHILD_CAPTURE};
    EXPECT_FAILS(process_run(&absent, &error), "cannot start ./nothing");
    EXPECT_EQUAL(absent.status, 127);
}

static void test_time_limits(void) {
    EXPECT(shell((ChildProcess){.time_limit_s = 1}, "exec sleep 30").timed_out);
    ChildProcess group = shell((ChildProcess){.role = CHILD_GROUP, .time_limit_s = 1},
                               "trap 'exit 7' TERM; sleep 30 & wait");
    EXPECT(group.timed_out && group.status == 7);
}

static void test_foreground_gets_our_signals(void) {
    ChildProcess program =
        shell((ChildProcess){.role = CHILD_FOREGROUND},
              "trap 'exit 7' TERM; kill -TERM $PPID; while :; do sleep 0.05; done");
    EXPECT(program.status == 7 && not_stopped(NULL));
}

/* Returns the wait status of a program that gets the signal with a scratch folder, and two of three
 * files still open. */
static int signal_a_writer(int number, void (*disposition)(int), bool catch) {
    int status = 0;
    pid_t writer = fork();
    if (writer == 0) {
        Output outputs[3];
        Path scratch;
        signal(number, disposition);
        catch_stop_signals(false);
        catch_stop_signals(catch);
        for (int i = 0; i < COUNT_OF(outputs); i++)
            EXPECT_OK(output_open(&outputs[i], text("written/%d", i).s, &error));
        EXPECT_OK(output_close(&outputs[1], &error));
        EXPECT_OK(setenv("TMPDIR", "written", 1) == 0 && make_scratch_folder(&scratch, &error));
        write_text(path("%s/inside", scratch.s).s, "");
        raise(number);
        remove_folder(scratch.s);
        EXPECT_OK(output_close(&outputs[0], &error) && output_close(&outputs[2], &error));
        _exit(not_stopped(NULL) ? 0 : 1);
    }
    EXPECT(waitpid(writer, &status, 0) == writer);
    return status;
}

static void test_stop_signals(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const ChildProcess lister = {.output = CHILD_CAPTURE};
    for (int i = 0; i < COUNT_OF(signals); i++) {
        remove_folder("written");
        EXPECT_OK(make_folders("written", &error));
        int status = signal_a_writer(signals[i], SIG_DFL, false);
        EXPECT(WIFSIGNALED(status) && WTERMSIG(status) == signals[i]);
        expect_captured(lister, "ls -A written", "1");
        status = signal_a_writer(signals[i], SIG_DFL, true);
        EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 1);
        expect_captured(lister, "ls -A written", "0\n1\n2");
        EXPECT_EQUAL(signal_a_writer(signals[i], SIG_IGN, false), 0);
    }
    EXPECT_EQUAL(signal_a_writer(SIGHUP, SIG_IGN, true), 0);

    catch_stop_signals(true);
    EXPECT_EQUAL(shell((ChildProcess){0}, "kill -TERM $PPID; exec sleep 30").signal, SIGTERM);
    EXPECT_FAILS(not_stopped(&error), "stopped by a signal");
}

int main(void) {
    EXPECT(path_exists(path("%s/unit_process", own_folder().s).s));
    test_streams_and_statuses();
    test_time_limits();
    test_foreground_gets_our_signals();
    test_stop_signals();
    return 0;
}
