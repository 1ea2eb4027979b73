/* Turns the bytes of a text file into UTF-8, with iconv. */
#include "text.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

bool has_utf16_bom(const char *content) {
    return starts_with(content, "\xFF\xFE") || starts_with(content, "\xFE\xFF");
}

/* Eight bytes from 1 to 127. A zero byte borrows in the subtraction, which sets its top bit. */
static bool is_ascii_word(const char *at) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return ((word | (word - 0x0101010101010101U)) & 0x8080808080808080U) == 0;
}

/* How many bytes at the start are UTF-8 without a NUL. */
static size_t valid_length(const char *content, size_t size) {
    size_t at = 0;
    while (content[at] && utf8_length(content + at) > 0)
        at += size - at >= 8 && is_ascii_word(content + at) ? 8 : utf8_length(content + at);
    return at;
}

/* Takes one character's bytes from *in, or all that it can of UTF-16. */
static void convert(iconv_t converter, char **in, size_t count, size_t width, char **out) {
    size_t room = 3 * count;
    if (iconv(converter, in, &count, out, &room) != (size_t)-1)
        return;
    *in += MIN(width, count);
    if (count >= width)
        *(*out)++ = NOT_TEXT;
}

bool decode_to_utf8(char **content, size_t *size, Error *error) {
    if (valid_length(*content, *size) == *size)
        return true;
    bool is_utf16 = has_utf16_bom(*content);
    const char *encoding = is_utf16 ? "UTF-16" : "WINDOWS-1252";
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL(error, "iconv cannot read %s here: %s", encoding, strerror(errno));
    char *decoded = calloc(*size + 1, 3);
    char *out = decoded;
    for (char *in = *content, *end = in + *size; decoded && in < end;) {
        size_t valid = is_utf16 ? 0 : valid_length(in, (size_t)(end - in));
        out = (char *)memcpy(out, in, valid) + valid;
        in += valid;
        if (valid == 0)
            convert(converter, &in, is_utf16 ? (size_t)(end - in) : 1, is_utf16 ? 2 : 1, &out);
    }
    iconv_close(converter);
    if (!decoded)
        return OUT_OF_MEMORY(error);
    for (char *at = decoded + strlen(decoded); at < out; at += strlen(at))
        *at = NOT_TEXT;
    free(*content);
    *content = decoded;
    *size = (size_t)(out - decoded);
    return true;
}
