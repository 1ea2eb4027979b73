#include "html.h"

#include <stdarg.h>
#include <string.h>

/* A plot is 1400 units wide. On a phone it keeps a size that can be read, and scrolls sideways. */
static const char html_style[] =
    "body{font:16px/1.5 system-ui,sans-serif;color:#1b1b1b;background:#fff;max-width:1120px;"
    "margin:0 auto;padding:8px 24px 64px;overflow-wrap:break-word}"
    "h1{font-size:1.7em;line-height:1.2;margin:12px 0 2px}"
    "h2{margin:40px 0 8px;padding-top:14px;border-top:2px solid #1b1b1b}"
    "h3{margin:24px 0 6px}a{color:#005a8e}p{max-width:52em}.quiet{color:#555}"
    ".notice{background:#fff3cd;border-left:6px solid #e69f00;padding:10px 16px;max-width:none}"
    "table{border-collapse:collapse;width:100%}"
    "td,th{text-align:left;vertical-align:top;padding:5px 12px 5px 0;border-top:1px solid #ddd}"
    "th{font-weight:400;color:#555}"
    ".verdict{font-size:.85em;font-weight:600;padding:2px 8px;border-radius:4px;"
    "background:#e8e8e8;white-space:nowrap}"
    ".v0{background:#d5e9f6}.v1{background:#b34700;color:#fff}.v2{background:#ffe08a}"
    ".v4{background:#fff;box-shadow:inset 0 0 0 1px #777}"
    "figure{margin:20px 0}.picture{overflow-x:auto}img{display:block;width:100%;height:auto}"
    "summary{cursor:pointer;padding:6px 0;color:#005a8e}"
    "nav a{display:inline-block;margin-right:14px}"
    "@media(max-width:740px){body{font-size:15px;padding:4px 12px 48px}h1{font-size:1.35em}"
    "td,th{padding-right:8px}img{min-width:700px}"
    "figure:has(img)::before{content:'Swipe sideways for the rest of the plot.';font-size:.8em;"
    "color:#555}}";

static void put_escaped(FILE *file, const char *string) {
    for (; *string; string++) {
        if (strchr("<>&\"'", *string))
            fprintf(file, "&#%d;", *string);
        else
            fputc(*string, file);
    }
}

void html(FILE *file, const char *markup, ...) {
    va_list arguments;
    va_start(arguments, markup);
    for (const char *at = markup; *at; at++) {
        if (at[0] == '%' && at[1] == 's') {
            put_escaped(file, va_arg(arguments, const char *));
            at++;
        } else {
            fputc(*at, file);
        }
    }
    va_end(arguments);
}

void html_begin(FILE *file, const char *generator, const char *title, const char *more_style) {
    html(file,
         "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
         "<meta name=\"generator\" content=\"%s\">\n"
         "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
         "<title>streamscope: %s</title>\n",
         generator, title);
    fprintf(file, "<style>%s%s</style>\n</head>\n<body>\n", html_style, more_style);
}

void html_picture(FILE *file, const char *title, const char *svg) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = strlen(svg);
    html(file, "<div class=\"picture\">\n<img alt=\"%s\" src=\"data:image/svg+xml;base64,", title);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < size ? (unsigned char)svg[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            fputc(at + i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=', file);
    }
    html(file, "\">\n</div>\n");
}

void html_linked_picture(FILE *file, const char *title, const char *address) {
    html(file, "<div class=\"picture\">\n<img alt=\"%s\" loading=\"lazy\" src=\"%s\">\n</div>\n",
         title, address);
}
