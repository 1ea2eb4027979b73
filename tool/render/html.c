#include "html.h"

#include <stdarg.h>
#include <string.h>

static const char html_style[] =
    "body{font:17px/1.5 system-ui,sans-serif;color:#1b1b1b;background:#fff;max-width:1120px;"
    "margin:0 auto;padding:16px 24px 64px}"
    "h1{margin:16px 0 0}h2{margin:48px 0 8px;padding-top:16px;border-top:2px solid #1b1b1b}"
    "h3{margin:24px 0 6px}a{color:#005a8e}p{max-width:52em}"
    ".question{font-size:1.25em;margin-top:0}.quiet{color:#555}"
    ".notice{background:#fff3cd;border-left:6px solid #e69f00;padding:10px 16px;max-width:none;"
    "overflow-wrap:anywhere}"
    "table{border-collapse:collapse;width:100%}"
    "td,th{text-align:left;vertical-align:top;padding:5px 12px 5px 0;border-top:1px solid #ddd}"
    "th{font-weight:400;color:#555}td{overflow-wrap:break-word}"
    ".pairs,.glance{columns:420px;column-gap:40px;margin:0}.pairs div,section{break-inside:avoid}"
    ".glance{font-size:.85em}section{padding-top:16px}section h3{margin-top:0}"
    ".pairs div{display:flex;justify-content:space-between;gap:16px;padding:4px 0;"
    "border-top:1px solid #ddd}dt{color:#555}dd{margin:0;text-align:right;font-weight:600}"
    ".findings td:first-child{width:7em}"
    ".verdict{white-space:nowrap;font-size:.85em;font-weight:600;padding:2px 8px;"
    "border-radius:4px;background:#e8e8e8}"
    ".v0{background:#d5e9f6}.v1{background:#b34700;color:#fff}.v2{background:#ffe08a}"
    "figure{margin:32px 0}img{width:100%;height:auto}summary{cursor:pointer;padding:4px 0}"
    ".v4{background:#fff;box-shadow:inset 0 0 0 1px #777}"
    ".cause{font-weight:600;background:#f0f0f0;padding:1px "
    "5px;border-radius:4px;white-space:nowrap}"
    ".why,.overview,.described,.cases{font-size:.9em}.why{margin-top:8px}"
    ".why td:first-child{width:30%}.described th{width:6em}.described td{overflow-wrap:anywhere}"
    ".behaviour{margin-top:48px;font-size:1.25em}.behaviour+p{margin-top:0;max-width:none}"
    ".described+figure{margin:8px 0}.cases{display:grid;grid-template-columns:1fr 1fr;gap:32px}"
    ".cases div{border-top:2px solid #999;padding-top:6px}.cases p{margin:4px 0}"
    "nav a{margin-right:14px;white-space:nowrap}";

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
    html(file, "<img alt=\"%s\" src=\"data:image/svg+xml;base64,", title);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < size ? (unsigned char)svg[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            fputc(at + i <= size ? digits[bits >> (18 - 6 * i) & 63] : '=', file);
    }
    html(file, "\">");
}
