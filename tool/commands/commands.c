#include "commands.h"

#include "files.h"

#include <errno.h>
#include <string.h>

Text command_name;

int complain(int status, const char *format, ...) {
    Path message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.s, sizeof message.s, format, arguments);
    va_end(arguments);
    fflush(stdout);
    print_line(stderr, "%s: %s", command_name.s, message.s);
    return status;
}

bool flush_output(FILE *file, Error *error) {
    return (fflush(file) == 0 && !ferror(file)) || FAIL(error, "cannot print: %s", strerror(errno));
}
