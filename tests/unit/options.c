#include "options.h"

#include "check.h"
#include "text.h"

static bool flag;
static int count;
static int64_t ns, bytes;
static const char *folder, *operand;

/* Returns -1 if the program would go on. */
static int status_of(const char *line) {
    static Text words;
    const Option options[] = {
        {"flag", OPTION_FLAG, &flag, 0, 0, ""},          {"count", OPTION_COUNT, &count, 1, 8, ""},
        {"time", OPTION_TIME, &ns, US, MS, ""},          {"size", OPTION_SIZE, &bytes, 1, MIB, ""},
        {"out", OPTION_PATH, (void *)&folder, 0, 0, ""},
    };
    const Command command = {"test", "", "FILE", options, COUNT_OF(options)};
    char *argv[16];
    char *rest = NULL;
    int argc = 0;
    words = text("test %s", line);
    for (char *word = strtok_r(words.s, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        argv[argc++] = word;
    int status = 0;
    return options_parse(&command, argc, argv, &operand, &status) ? -1 : status;
}

int main(void) {
    EXPECT_EQUAL(status_of("--flag --count 8 a.csv --time=2.5us --size 4KiB --out=a=b"), -1);
    EXPECT(flag && count == 8 && ns == 2500 && bytes == 4096);
    EXPECT_TEXT(folder, "a=b");
    EXPECT_TEXT(operand, "a.csv");
    EXPECT_EQUAL(status_of("-- --help"), -1);
    EXPECT_TEXT(operand, "--help");
    EXPECT_EQUAL(status_of("--out - -"), -1);
    EXPECT_TEXT(folder, "-");
    EXPECT_TEXT(operand, "-");
    EXPECT_EQUAL(status_of("--count 99 --help"), STATUS_DONE);
    EXPECT_EQUAL(status_of("--version"), STATUS_DONE);
    const char *bad[] = {
        "",           "a b",        "a --nope",       "a --count",    "a --count 9", "a --count 2x",
        "a --time 5", "a --flag=1", "a --out --flag", "a --size 2MiB"};
    for (int i = 0; i < COUNT_OF(bad); i++)
        EXPECT_EQUAL(status_of(bad[i]), STATUS_USAGE);
    EXPECT_EQUAL(count, 8);
    return 0;
}
