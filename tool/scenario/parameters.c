/* Parameters and loop counters, and their replacement in a line. */
#include "reader.h"

#include <ctype.h>
#include <string.h>

static size_t name_length(const char *at) {
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

static int find(const Parameters *parameters, const char *name, size_t length) {
    for (int i = 0; i < parameters->count; i++)
        if (strncmp(parameters->items[i].name, name, length) == 0 &&
            !parameters->items[i].name[length])
            return i;
    return NONE;
}

int parameter_find(const Parameters *parameters, const char *name) {
    return find(parameters, name, strlen(name));
}

bool parameter_add(const ScenarioReader *reader, Parameters *parameters, const char *name,
                   const char *value) {
    if (!name[0] || name[name_length(name)] || isdigit((unsigned char)name[0]) ||
        strlen(name) > LONGEST_NAME)
        return UNEXPECTED(reader, "a name of letters, digits and _ that starts with a letter", name,
                          NULL, 0);
    if (parameter_find(parameters, name) != NONE)
        return MISTAKE(reader, "'%s' is in use already", name);
    if (parameters->count == MAX_PARAMETERS)
        return MISTAKE(reader, "the scenario passes the limit of %d parameters", MAX_PARAMETERS);
    if (strlen(value) >= sizeof(Text))
        return MISTAKE(reader, "the value of '%s' is too long", name);
    snprintf(parameters->items[parameters->count].name, LONGEST_NAME + 1, "%s", name);
    parameters->items[parameters->count++].value = text("%s", value);
    return true;
}

/* Moves *at past the name. */
static const char *take_value(const ScenarioReader *reader, const Parameters *parameters,
                              const char **at) {
    size_t length = name_length(*at);
    int index = length > 0 ? find(parameters, *at, length) : NONE;
    if (index == NONE) {
        const char *names[MAX_PARAMETERS];
        for (int i = 0; i < parameters->count; i++)
            names[i] = parameters->items[i].name;
        note_unexpected(reader, "a parameter that is declared above",
                        text("%.*s", (int)MAX(length, 1), *at).s, names, parameters->count);
        return NULL;
    }
    *at += length;
    return parameters->items[index].value.s;
}

static bool take_operand(const ScenarioReader *reader, const Parameters *parameters,
                         const char **at, int64_t *value) {
    *at += strspn(*at, " \t$");
    char digits[32] = "";
    memcpy(digits, *at, MIN(name_length(*at), sizeof digits - 1));
    const char *word = digits;
    if (isdigit((unsigned char)**at))
        *at += name_length(*at);
    else
        word = take_value(reader, parameters, at);
    if (!word)
        return false;
    *at += strspn(*at, " \t");
    return parse_integer(word, value) ||
           MISTAKE(reader, "expected a whole number in the sum, not '%.80s'", word);
}

static bool multiply(const ScenarioReader *reader, char sign, int64_t *product, int64_t operand) {
    if (sign == '*')
        return !__builtin_mul_overflow(*product, operand, product) ||
               MISTAKE(reader, "the sum is too large");
    if (operand <= 0)
        return MISTAKE(reader, "the sum divides by %lld", (long long)operand);
    *product = sign == '/' ? *product / operand : *product % operand;
    return true;
}

/* Whole numbers with + - * / %, up to the closing brace. */
static bool take_sum(const ScenarioReader *reader, const Parameters *parameters, const char **at,
                     int64_t *sum) {
    *sum = 0;
    for (char sign = '+'; sign != '}'; sign = *(*at)++) {
        int64_t product = 0;
        if (!take_operand(reader, parameters, at, &product))
            return false;
        while (**at && strchr("*/%", **at)) {
            char factor_sign = *(*at)++;
            int64_t operand = 0;
            if (!take_operand(reader, parameters, at, &operand) ||
                !multiply(reader, factor_sign, &product, operand))
                return false;
        }
        if (sign == '+' ? __builtin_add_overflow(*sum, product, sum)
                        : __builtin_sub_overflow(*sum, product, sum))
            return MISTAKE(reader, "the sum is too large");
        if (!**at || !strchr("+-}", **at))
            return UNEXPECTED(reader, "one of + - * / % }", *at, NULL, 0);
    }
    return true;
}

/* *at is just past the dollar sign. */
static const char *take_replacement(const ScenarioReader *reader, const Parameters *parameters,
                                    const char **at, Text *sum) {
    if (**at != '{')
        return take_value(reader, parameters, at);
    ++*at;
    if ((*at)[name_length(*at)] == '}' && !isdigit((unsigned char)**at)) {
        const char *value = take_value(reader, parameters, at);
        ++*at;
        return value;
    }
    int64_t value = 0;
    if (!take_sum(reader, parameters, at, &value))
        return NULL;
    snprintf(sum->s, sizeof sum->s, "%lld", (long long)value);
    return sum->s;
}

bool substitute(const ScenarioReader *reader, const Parameters *parameters, const char *line,
                char *out) {
    size_t used = 0;
    while (*line) {
        Text sum;
        const char *part = line;
        size_t length = strcspn(line, "$");
        line += MAX(length, 1);
        if (length == 0) {
            part = take_replacement(reader, parameters, &line, &sum);
            if (!part)
                return false;
            length = strlen(part);
        }
        if (used + length > LONGEST_LINE)
            return MISTAKE(reader, "a statement has a limit of %d characters", LONGEST_LINE);
        memcpy(out + used, part, length);
        used += length;
    }
    out[used] = '\0';
    return true;
}
