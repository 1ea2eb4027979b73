#include "options.h"

#include "text.h"

#include <string.h>

static const char *const placeholders[] = {"",      " N",    " TIME",       " SIZE",   " DIR",
                                           " FILE", " NAME", " NAME=VALUE", " PERCENT"};

static Text spelling(const Option *option) {
    return text("%s%s", option->name[1] ? "--" : "-", option->name);
}

static Text value_text(OptionType type, int64_t value) {
    if (type == OPTION_TIME)
        return time_text((double)value);
    return type == OPTION_SIZE ? size_text((double)value) : number_text((double)value);
}

static void print_option(const Option *option) {
    printf("  %-21s %s", text("%s%s", spelling(option).s, placeholders[option->type]).s,
           option->help);
    if (option->type != OPTION_FLAG && option->type < OPTION_PATH) {
        int64_t value = option->type == OPTION_COUNT ? *(const int *)option->value
                                                     : *(const int64_t *)option->value;
        printf(" (%s to %s", value_text(option->type, option->low).s,
               value_text(option->type, option->high).s);
        if (value >= option->low && value <= option->high)
            printf(", default %s", value_text(option->type, value).s);
        putchar(')');
    }
    putchar('\n');
}

static void print_help(const Command *command) {
    printf("usage: %s [options]%s%s\n\n%s\n\n", command->name, command->operand ? " " : "",
           command->operand ? command->operand : "", command->about);
    for (int i = 0; i < command->option_count; i++)
        print_option(&command->options[i]);
    printf("  --%-19s %s\n", "help", "show this text");
    printf("  --%-19s %s\n", "version", "show the version");
}

static bool set_number(const Option *option, const char *given, Error *error) {
    int64_t value = 0;
    if (option->type == OPTION_COUNT && !parse_integer(given, &value))
        return FAIL(error, "--%s needs a whole number, not '%s'", option->name, given);
    if (option->type == OPTION_TIME && !parse_time(given, &value))
        return FAIL(error, "--%s needs a time such as 500us or 1.5ms, not '%s'", option->name,
                    given);
    if (option->type == OPTION_SIZE && !parse_size(given, &value))
        return FAIL(error, "--%s needs a size such as 64KiB or 4MB, not '%s'", option->name, given);
    if (value < option->low || value > option->high)
        return FAIL(error, "--%s must be from %s to %s, not %s", option->name,
                    value_text(option->type, option->low).s,
                    value_text(option->type, option->high).s, given);
    if (option->type == OPTION_COUNT)
        *(int *)option->value = (int)value;
    else
        *(int64_t *)option->value = value;
    return true;
}

static bool set_percent(const Option *option, const char *given, Error *error) {
    double value = 0;
    Text number = text("%.*s", (int)strlen(given) - ends_with(given, "%"), given);
    if (!parse_number(number.s, &value) || value < (double)option->low ||
        value > (double)option->high)
        return FAIL(error, "--%s needs a percentage from %lld to %lld, not '%s'", option->name,
                    (long long)option->low, (long long)option->high, given);
    *(double *)option->value = value;
    return true;
}

static bool add_pair(const Option *option, const char *given, Error *error) {
    const char *equals = strchr(given, '=');
    if (!equals || equals == given)
        return FAIL(error, "--%s needs NAME=VALUE, not '%s'", option->name, given);
    return pairs_set(option->value, text("%.*s", (int)(equals - given), given).s, equals + 1,
                     error);
}

static const Option *find(const Command *command, const char *word) {
    Text name = text("%.*s", (int)strcspn(word, "="), word);
    for (int i = 0; i < command->option_count; i++)
        if (strcmp(name.s, spelling(&command->options[i]).s) == 0)
            return &command->options[i];
    return NULL;
}

/* Reads the option at argv[*at], and moves *at on to its value if that is a word of its own. */
static bool read_option(const Command *command, int argc, char **argv, int *at, Error *error) {
    const Option *option = find(command, argv[*at]);
    const char *equals = strchr(argv[*at], '=');
    if (!option)
        return FAIL(error, "there is no option %s", argv[*at]);
    if (option->type == OPTION_FLAG) {
        *(bool *)option->value = true;
        return !equals || FAIL(error, "--%s takes no value", option->name);
    }
    const char *given = equals ? equals + 1 : "";
    if (!equals && *at + 1 < argc && strncmp(argv[*at + 1], "--", 2) != 0)
        given = argv[++*at];
    if (!given[0])
        return FAIL(error, "%s needs a value", spelling(option).s);
    if (option->type == OPTION_PAIRS)
        return add_pair(option, given, error);
    if (option->type == OPTION_PERCENT)
        return set_percent(option, given, error);
    if (option->type < OPTION_PATH)
        return set_number(option, given, error);
    *(const char **)option->value = given;
    return true;
}

static bool read_words(const Command *command, int argc, char **argv, const char **operands,
                       int most, int *count, Error *error) {
    bool options_ended = false;
    *count = 0;
    for (int at = 1; at < argc; at++) {
        if (!options_ended && strcmp(argv[at], "--") == 0) {
            options_ended = true;
        } else if (!options_ended && argv[at][0] == '-' && argv[at][1]) {
            if (!read_option(command, argc, argv, &at, error))
                return false;
        } else if (*count < most) {
            operands[(*count)++] = argv[at];
        } else {
            return FAIL(error, "'%s' was not expected", argv[at]);
        }
    }
    return *count > 0 || !command->operand || FAIL(error, "%s is missing", command->operand);
}

static bool parse(const Command *command, int argc, char **argv, const char **operands, int most,
                  int *count, int *status) {
    *status = STATUS_DONE;
    for (int at = 1; at < argc && strcmp(argv[at], "--") != 0; at++) {
        if (strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0) {
            print_help(command);
            return false;
        }
        if (strcmp(argv[at], "--version") == 0) {
            printf("streamscope %s\n", STREAMSCOPE_VERSION);
            return false;
        }
    }
    Error error;
    if (read_words(command, argc, argv, operands, most, count, &error))
        return true;
    fprintf(stderr, "%s: %s. See '%s --help'.\n", command->name, error.message, command->name);
    *status = STATUS_USAGE;
    return false;
}

bool options_parse(const Command *command, int argc, char **argv, const char **operand,
                   int *status) {
    int count = 0;
    return parse(command, argc, argv, operand, command->operand ? 1 : 0, &count, status);
}

bool options_parse_many(const Command *command, int argc, char **argv, const char **operands,
                        int *count, int *status) {
    return parse(command, argc, argv, operands, argc, count, status);
}
