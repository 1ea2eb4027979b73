/* gnuplot's SVG, written compactly. */
#include "check.h"

#include "render/svg.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

static Text compact(const char *body) {
    Text written = {""};
    FILE *file = fmemopen(written.s, sizeof written.s, "w");
    EXPECT(file);
    svg_write_compact(file, text("<svg>%s</svg>", body).s);
    fclose(file);
    return written;
}

static void boxes_of_one_colour_share_a_path(void) {
    EXPECT_TEXT(compact("<g fill=\"none\" stroke=\"currentColor\" stroke-width=\"2.00\">"
                        "<g stroke='none'><polygon fill = 'rgb(  0, 114, 178)' "
                        "points = '1.00,9.00 4.04,9.00 4.04,2.00 1.00,2.00 '/></g>"
                        "<g stroke='none'><polygon fill = 'rgb(  0, 114, 178)' "
                        "points = '8.00,2.00 8.00,3.50 6.00,3.50 6.00,2.00 '/></g></g>")
                    .s,
                "<svg>\n<path fill=\"#0072b2\" d=\"M1 2h3v7h-3zM6 2h2v1.5h-2z\"/>\n</svg>\n");
}

static void a_line_keeps_its_inherited_style(void) {
    EXPECT_TEXT(compact("<g fill='none' color='red' stroke='currentColor' stroke-width='2.00'>"
                        "<path stroke-dasharray='2,4' d='M0,0 M1.00,2.00 L3.00,4.00 M5,5  '/></g>")
                    .s,
                "<svg>\n<g stroke-width=\"2.00\" stroke-dasharray=\"2,4\">\n"
                "<path fill=\"none\" stroke=\"red\" d=\"M1 2L3 4\"/>\n</g></svg>\n");
}

static void text_stays_as_it_is_and_what_is_empty_goes(void) {
    EXPECT_TEXT(compact("<title>Gnuplot</title><defs><circle id='gpDot'/></defs><g></g>"
                        "<g transform=\"translate(1.00,2.50)\" fill=\"rgb(0,0,0)\"><text></text>"
                        "<text>a='1.00' &lt;b></text></g>"
                        "<g transform=\"translate(1,2) rotate(270)\"><text>y</text></g>")
                    .s,
                "<svg>\n<text x=\"1\" y=\"2.5\">a='1.00' &lt;b></text>\n"
                "<text transform=\"translate(1,2) rotate(270)\">y</text>\n</svg>\n");
}

static void what_is_not_known_is_left_alone(void) {
    static const char *const bodies[] = {"<circle r='1'/>",
                                         "<g opacity='0.5'></g>",
                                         "<path d='M0,0 C1,1 2,2 3,3'/>",
                                         "</g>",
                                         "<text>no end",
                                         "<g fill='none></g>",
                                         "<path/>",
                                         "<g transform='scale(2)'><path d='M0,0 L1,1'/></g>"};
    for (int b = 0; b < COUNT_OF(bodies); b++)
        EXPECT_TEXT(compact(bodies[b]).s, text("<svg>%s</svg>", bodies[b]).s);
}

int main(void) {
    boxes_of_one_colour_share_a_path();
    a_line_keeps_its_inherited_style();
    text_stays_as_it_is_and_what_is_empty_goes();
    what_is_not_known_is_left_alone();
    return 0;
}
