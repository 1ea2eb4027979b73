#include "files.h"
#include "table.h"
#include "text.h"

#include "check.h"

static Error error;

static Text awkward_text(void) {
    static const char *const pieces[] = {",", ";", "\t", "\"", "\n", "\r", "\r\n", " ", "'", "=",
                                         "-", "+", "@",  "#",  "%",  "2C", ":",    "µ", "a", "1"};
    Text result = text("%s", "");
    for (int64_t n = random_below(6); n > 0; n--)
        result = text("%s%s", result.s, pieces[random_below(COUNT_OF(pieces))]);
    return result;
}

static void any_text_comes_back(void) {
    for (int round = 0; round < 3000; round++) {
        Text cells[2] = {awkward_text(), awkward_text()};
        Text note = awkward_text();
        Output output;
        EXPECT_OK(output_open(&output, "round.csv", &error));
        CsvWriter writer = {.file = output.file};
        csv_put_meta(&writer, "note", note.s);
        csv_put_row(&writer, (const char *[]){"a", "n", "b"}, 3);
        csv_put_row(&writer, (const char *[]){cells[0].s, "-7", cells[1].s}, 3);
        EXPECT_OK(output_close(&output, &error));

        Table table;
        EXPECT_OK(table_read(&table, "round.csv", "a,n,b", &error));
        EXPECT_EQUAL(table.rows, 1);
        EXPECT_TEXT(table_cell(&table, 0, "a"), cells[0].s);
        EXPECT_TEXT(table_cell(&table, 0, "n"), "-7");
        EXPECT_TEXT(table_cell(&table, 0, "b"), cells[1].s);
        EXPECT_TEXT(pairs_get(&table.reader.meta, "note"), note.s);
        table_free(&table);
    }
}

static void text_never_becomes_a_formula(void) {
    char written[128] = "";
    CsvWriter writer = {.file = fmemopen(written, sizeof written, "w")};
    EXPECT(writer.file);
    csv_put_meta(&writer, "gpu", "x,=A1");
    csv_put_row(&writer, (const char *[]){"=A1", "@x", "-1+2", "-5", "a;=A1"}, 5);
    fclose(writer.file);
    EXPECT_TEXT(written, "# gpu: x%2C=A1\n'=A1,'@x,'-1+2,-5,\"a;=A1\"\n");
}

static void takes_what_spreadsheets_save(void) {
    const char *forms[] = {
        "\xEF\xBB\xBF# gpu: T4\r\nkey,value\r\nsms,40\r\n",
        "# gpu: T4;;\nsep=;\nKEY;Value;\n;;\nsms;40;\n",
        "\"# gpu: T4\"\t\nMy results\n\nvalue\tkey\n40\tsms",
        "# gpu: T4\r \"key\" , \"value\"\r sms , 40 \r",
    };
    for (int i = 0; i < COUNT_OF(forms); i++) {
        Table table;
        write_text("form.csv", forms[i]);
        EXPECT_OK(table_read(&table, "form.csv", "key,value", &error));
        EXPECT_EQUAL(table.rows, 1);
        EXPECT_TEXT(table_cell(&table, 0, "key"), "sms");
        EXPECT_TEXT(table_cell(&table, 0, "value"), "40");
        EXPECT_TEXT(pairs_get(&table.reader.meta, "gpu"), "T4");
        table_free(&table);
    }
}

static void expect_value(const char *content, size_t size, const char *wanted) {
    Pairs pairs = {0};
    EXPECT_OK(write_file("coded.csv", content, size, &error));
    EXPECT_OK(pairs_read(&pairs, "coded.csv", &error));
    EXPECT_TEXT(pairs_get(&pairs, "k"), wanted);
    pairs_free(&pairs);
}

#define EXPECT_VALUE(content, wanted) expect_value(content, sizeof(content) - 1, wanted)

static void decodes_what_windows_saves(void) {
    EXPECT_VALUE("key,value\nk,5 \xB5s \x80", "5 µs €");
    EXPECT_VALUE("# caf\xE9\nkey,value\nk,5 µs", "5 µs");
    EXPECT_VALUE("\xFF\xFEk\0e\0y\0\t\0v\0a\0l\0u\0e\0\n\0k\0\t\0\xB5\0\x3D\xD8\x00\xDE",
                 "µ\U0001F600");
    EXPECT_VALUE("\xFE\xFF\0k\0e\0y\0,\0v\0a\0l\0u\0e\0\n\0k\0,\x20\xAC\0", "€");
    Pairs pairs = {0};
    const char damaged[] = "key,value\na,1\nb,\0\0\0";
    EXPECT_OK(write_file("bad.csv", damaged, sizeof damaged, &error));
    EXPECT_FAILS(pairs_read(&pairs, "bad.csv", &error), "bad.csv:3: this is not text");
}

static void names_what_is_wrong(void) {
    const char *cases[][2] = {
        {"", "no header line with a column 'key'"},
        {"# a: 1\n# A: 2\nkey,value\n", "bad.csv:2: '# A:' is given twice"},
        {"key\nx\n", "no column 'value'"},
        {"key,value,Key\n", "bad.csv:1: two columns are named 'Key'"},
        {"key,value\n\"a\nb\",1\nc",
         "bad.csv:4: the row has 1 cells and the header has 2: is the file cut off?"},
        {"key,value\na,1,5\n", "bad.csv:2: the row has 3 cells"},
        {"key,value\na,\"1\n", "bad.csv:2: a quote is never closed"},
        {"key,value\n\"a\"b,1\n", "text follows a closing quote"},
        {"key,value\n5 \x81s,1\n", "bad.csv:2: this is not text"},
    };
    Pairs pairs = {0};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        write_text("bad.csv", cases[i][0]);
        EXPECT_FAILS(pairs_read(&pairs, "bad.csv", &error), cases[i][1]);
    }
    EXPECT_FAILS(pairs_read(&pairs, "absent.csv", &error), "cannot read absent.csv: No such file");
    EXPECT_FAILS(pairs_read(&pairs, ".", &error), "Is a directory");
    EXPECT_FAILS(pairs_write(&pairs, "absent/x.csv", &error), "cannot write absent/x.csv");
}

int main(void) {
    any_text_comes_back();
    text_never_becomes_a_formula();
    takes_what_spreadsheets_save();
    decodes_what_windows_saves();
    names_what_is_wrong();
    return 0;
}
