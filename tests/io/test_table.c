#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "io/table.h"
#include "support/check.h"
#include "support/pictures.h"

static Arena arena;

static pith_status read_text(const char *text, TableDialect dialect, Table *table) {
    const char *path = scratch_path("table.csv");
    bytes_save(path, text, strlen(text));
    return table_read(&arena, path, dialect, table);
}

static void saved_forms_give_the_same_cells(void **state) {
    static const char *const FORMS[] = {
        "file,label\n007,a b\nx.png,c\n",
        "\xEF\xBB\xBF\"File\";\"LABEL\"\r\n007;a b\r\n;\r\n\r\nx.png;c",
        "Our study, 2020\n\nfile\tlabel\t\n 007 \ta b\xC2\xA0\t\nx.png\tc\t\n",
        "sep=;\rExported;today\rFile;Label\r007;a b\rFile;Label\rx.png;c\r",
        "```csv\nfile,label\n007,a b\nx.png,c\n```\n",
        "| File | Label |\n|:-----|---|\n| 007 | a b |\n| x.png | c |\n",
        "title,,\n,file,label\n,007,\"a b\"\n,x.png,c\n",
    };
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        Table table;
        assert_ok(read_text(FORMS[i], (TableDialect){0}, &table));
        table_take_header(&table, "label|class");
        assert_int_equal(table.count, 2);
        assert_string_equal(table_cell(&table.rows[0], table_column(&table, "file")), "007");
        assert_string_equal(table_cell(&table.rows[0], table_column(&table, "label")), "a b");
        assert_string_equal(table_cell(&table.rows[1], table_column(&table, "y|label")), "c");
    }
}

static void rows_know_their_lines(void **state) {
    Table table;
    assert_ok(
        read_text("a,b\r\n\r\n\"two\r\nlines\",c\r\n5\" disk,d\r\n", (TableDialect){0}, &table));
    assert_int_equal(table.rows[1].line, 3);
    assert_int_equal(table.rows[2].line, 5);
    assert_string_equal(table.rows[2].cells[0], "5\" disk");
    assert_fails(read_text("a,b\nc,\"d\ne,f\n", (TableDialect){0}, &table), PITH_BAD_INPUT,
                 "line 2 has a quote");
    assert_fails(read_text(" \n,,\n", (TableDialect){0}, &table), PITH_BAD_INPUT, "no rows");
}

static void spaces_and_comments_are_a_dialect(void **state) {
    Table table;
    const TableDialect dialect = {.spaces = true, .comments = "#%"};
    assert_ok(read_text("# a, b; \"c\n  1   2 0.5\n% x\n2 \"n 3\" 1\n4\n", dialect, &table));
    assert_int_equal(table.count, 3);
    assert_int_equal(table.rows[0].count, 3);
    assert_string_equal(table.rows[1].cells[1], "n 3");
    assert_ok(read_text("New York,Los Angeles\nSan Jose,El Paso\n", dialect, &table));
    assert_int_equal(table.delimiter, ',');
}

static void columns_in_doubt_are_asked_for(void **state) {
    Table table;
    int column;
    assert_ok(read_text("File_Name,Class,Label\n1,2,3\n", (TableDialect){0}, &table));
    table_take_header(&table, "file name");
    assert_ok(table_choose_column(&table, "--f", NULL, "file|file name", true, &column));
    assert_int_equal(column, 0);
    assert_fails(table_choose_column(&table, "--l", NULL, "label|class", true, &column),
                 PITH_BAD_INPUT, "choose with --l");
    assert_ok(table_choose_column(&table, "--l", "class", "label|class", true, &column));
    assert_int_equal(column, 1);
    assert_fails(table_choose_column(&table, "--g", "site", "patient", false, &column),
                 PITH_BAD_OPTION, "'File_Name', 'Class', 'Label'");
    assert_ok(table_choose_column(&table, "--g", NULL, "patient", false, &column));
    assert_int_equal(column, -1);
}

static void a_comma_is_decimal_only_beyond_doubt(void **state) {
    Table table;
    double number;
    assert_ok(read_text("0,5;-1,250\n1e3;nan\n", (TableDialect){0}, &table));
    assert_ok(table_number(&table, &table.rows[0], 1, &number));
    assert_near(number, -1.25, 0);
    assert_fails(table_number(&table, &table.rows[1], 1, &number), PITH_BAD_INPUT, "line 2");
    assert_ok(read_text("0,125\t1,250\n", (TableDialect){0}, &table));
    assert_ok(table_number(&table, &table.rows[0], 0, &number));
    assert_near(number, 0.125, 0);
    assert_fails(table_number(&table, &table.rows[0], 1, &number), PITH_BAD_INPUT, "'1,250'");
}

/* Whatever the bytes, there is an error or rows within the file's lines. */
static void random_text_is_safe(void **state) {
    static const char ALPHABET[] = "ab1 ,;\t|\"\r\n#\xC2\xA0";
    for (uint64_t seed = 0; seed < 500; seed++) {
        Random random = random_stream(seed, "text", 0, 0);
        char text[40] = "";
        for (uint64_t i = 0, size = random_below(&random, sizeof text); i < size; i++)
            text[i] = ALPHABET[random_below(&random, sizeof ALPHABET - 1)];
        Table table;
        if (read_text(text, (TableDialect){seed % 2, "#"}, &table) != PITH_OK)
            continue;
        for (const TableRow *row = table.rows; row < table.rows + table.count; row++) {
            assert_true(row->cells[row->count - 1][0]);
            assert_in_range(row->line, row == table.rows ? 1 : row[-1].line + 1, strlen(text));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_forms_give_the_same_cells),
        cmocka_unit_test(rows_know_their_lines),
        cmocka_unit_test(spaces_and_comments_are_a_dialect),
        cmocka_unit_test(columns_in_doubt_are_asked_for),
        cmocka_unit_test(a_comma_is_decimal_only_beyond_doubt),
        cmocka_unit_test(random_text_is_safe),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
