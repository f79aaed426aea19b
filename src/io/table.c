/* libcsv parses; this file finds the delimiter and feeds it a line at a time, to know the lines. */
#include "io/table.h"

#include <csv.h>
#include <string.h>

#include "base/numbers.h"
#include "io/text.h"

#define DELIMITERS "\t;,|"

enum { SAMPLED_LINES = 100 }; /* that choose the delimiter */

typedef struct {
    TableDialect dialect;
    Table *table;
    char *next_byte; /* where the next cell's text goes */
    TableRow row;    /* being read; its line is 0 between rows */
} Parse;

/* The bytes of the blank that `text` starts with, or ends with. */
static size_t blank_at(Text text, bool at_end) {
    static const char *const BLANKS[] = {" ", "\t", "\xC2\xA0", "\xEF\xBB\xBF"};
    for (size_t i = 0; i < COUNT_OF(BLANKS); i++) {
        const size_t length = strlen(BLANKS[i]);
        if (text_size(text) >= length &&
            memcmp(at_end ? text.end - length : text.begin, BLANKS[i], length) == 0)
            return length;
    }
    return 0;
}

static bool is_visible_ascii(char byte) {
    return byte > ' ' && byte < 0x7F;
}

static Text trim(Text text) {
    if (text.begin < text.end && is_visible_ascii(*text.begin) && is_visible_ascii(text.end[-1]))
        return text; /* as nearly every cell is */
    for (size_t blank; (blank = blank_at(text, false));)
        text.begin += blank;
    for (size_t blank; (blank = blank_at(text, true));)
        text.end -= blank;
    return text;
}

static void on_cell(void *bytes, size_t size, void *user) {
    Parse *parse = user;
    const char *start = size ? bytes : "";
    const Text cell = trim((Text){start, start + size});
    if (cell.begin == cell.end && parse->table->delimiter == ' ')
        return;
    parse->row.cells[parse->row.count++] = parse->next_byte;
    parse->next_byte = mempcpy(parse->next_byte, cell.begin, text_size(cell));
    *parse->next_byte++ = '\0';
}

static void on_row(int terminator, void *user) {
    Parse *parse = user;
    TableRow *row = &parse->row;
    row->written = row->count;
    while (row->count > 0 && !row->cells[row->count - 1][0])
        row->count--;
    if (row->count > 0)
        parse->table->rows[parse->table->count++] = *row;
    *row = (TableRow){.cells = row->cells + row->count};
}

/* It is a bad cell to be reported, though it begins as a comment does. */
static bool is_spreadsheet_error(Text line) {
    static const char *const ERRORS[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"};
    for (size_t i = 0; i < COUNT_OF(ERRORS); i++)
        if (text_starts_with(line, ERRORS[i]))
            return true;
    return false;
}

/* What comes along with a table that is copied from a page of Markdown: a fence, or the rule below
 * its header. */
static bool is_markup(Text line) {
    if (*line.begin == '`')
        return text_starts_with(line, "```");
    for (const char *at = line.begin; at < line.end; at++)
        if (*at != '|' && *at != '-' && *at != ':' && *at != ' ')
            return false;
    return memchr(line.begin, '|', text_size(line)) != NULL;
}

static bool is_passed_over(const Parse *parse, Text line) {
    line = trim(line);
    return line.begin == line.end || is_markup(line) ||
           (parse->dialect.comments && strchr(parse->dialect.comments, *line.begin) &&
            !is_spreadsheet_error(line));
}

/* A quote inside a plain cell, as in 5" disk, is text. But a cell that opens with one must close
 * with one, or it would swallow the rows below. */
static bool opens_quote(Text line, char delimiter) {
    const char opening[] = {delimiter, '"'};
    return text_starts_with(trim(line), "\"") ||
           memmem(line.begin, text_size(line), opening, sizeof opening);
}

static pith_status parse_lines(struct csv_parser *parser, Parse *parse, Text text) {
    const Table *table = parse->table;
    bool well_formed = true;
    for (int number = 1; well_formed && text.begin < text.end; number++) {
        const Text line = text_next_line(&text);
        const size_t size = text_size(line);
        if (!parse->row.line) {
            if (is_passed_over(parse, line))
                continue;
            parse->row.line = number;
            csv_set_opts(parser, opens_quote(line, table->delimiter) ? CSV_STRICT : 0);
        }
        well_formed = csv_parse(parser, line.begin, size, on_cell, on_row, parse) == size &&
                      csv_parse(parser, "\n", 1, on_cell, on_row, parse) == 1;
    }
    if (csv_error(parser) == CSV_ENOMEM)
        return FAIL_NO_MEMORY_FOR(table->path);
    if (parse->row.line)
        return FAIL(PITH_BAD_INPUT,
                    "%s: line %d has a quote that does not end with its cell; close it, and "
                    "double the quotes inside",
                    table->path, parse->row.line);
    return PITH_OK;
}

/* A cell with its final zero is no longer than it was with its delimiter. */
static pith_status parse_text(Arena *arena, Text text, TableDialect dialect, Table *table) {
    size_t lines = 1, delimiters = 0;
    for (const char *at = text.begin; at < text.end; at++) {
        lines += *at == '\n' || (*at == '\r' && (at + 1 == text.end || at[1] != '\n'));
        delimiters += *at == table->delimiter;
    }
    Parse parse = {.dialect = dialect, .table = table};
    TRY_NEW(arena, parse.next_byte, text.end - text.begin + 1);
    TRY_NEW(arena, parse.row.cells, lines + delimiters);
    TRY_NEW(arena, table->rows, lines);
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)table->delimiter);
    csv_set_blk_size(&parser, 1 << 16); /* its buffer grows by this much at a time */
    pith_status status = parse_lines(&parser, &parse, text);
    csv_free(&parser);
    return status;
}

/* How many rows share the commonest length above 1. */
static int rows_alike(const Table *table) {
    int most = 0;
    for (int i = 0; i < table->count; i++) {
        int alike = 0;
        for (int j = i; j < table->count && table->rows[i].count > 1; j++)
            alike += table->rows[j].count == table->rows[i].count;
        most = MAX(most, alike);
    }
    return most;
}

/* networkx ends each line with a dictionary, whose commas and spaces would outvote what stands
 * before it. Gives that, or 0 for any other line. */
static char before_dictionary(Text line) {
    line = trim(line);
    const char *brace = memmem(line.begin, text_size(line), "{'", 2);
    if (!brace || brace - line.begin < 2 || line.end[-1] != '}')
        return 0;
    const char before = brace[brace[-1] == ' ' && strchr(DELIMITERS, brace[-2]) ? -2 : -1];
    return strchr(DELIMITERS " ", before) ? before : 0;
}

/* A tie goes to the earlier delimiter, since commas are common inside cells and tabs are not. */
static pith_status choose_delimiter(Text text, TableDialect dialect, Table *table) {
    Text rest = text;
    for (int lines = 0; lines < SAMPLED_LINES && rest.begin < rest.end;) {
        const Text line = text_next_line(&rest);
        if (is_passed_over(&(Parse){.dialect = dialect}, line))
            continue;
        if (dialect.spaces && (table->delimiter = before_dictionary(line)))
            return PITH_OK;
        lines++;
    }
    table->delimiter = ',';
    int most = 0;
    for (const char *delimiter = dialect.spaces ? DELIMITERS " " : DELIMITERS; *delimiter;
         delimiter++) {
        Arena scratch = {0};
        Table trial = {.path = table->path, .delimiter = *delimiter};
        /* The rows before a failure count: the sample may end inside a quote. */
        const pith_status status =
            parse_text(&scratch, (Text){text.begin, rest.begin}, dialect, &trial);
        const int alike = rows_alike(&trial);
        if (alike > (*delimiter == ' ' ? 2 * most : most)) {
            table->delimiter = *delimiter;
            most = alike;
        }
        arena_free(&scratch);
        if (status == PITH_NO_MEMORY)
            return status;
    }
    return PITH_OK;
}

static pith_status read_mapped(Arena *arena, MappedFile file, TableDialect dialect, Table *table) {
    Text text;
    TRY(text_of_file(table->path, file, &text));
    if (memchr(text.begin, 0, text_size(text)))
        return FAIL(PITH_BAD_INPUT, "%s: not a table of UTF-8 text; save it as \"CSV UTF-8\"",
                    table->path);
    TRY(choose_delimiter(text, dialect, table));
    TRY(parse_text(arena, text, dialect, table));
    if (table->count == 0)
        return FAIL(PITH_BAD_INPUT, "%s: it has no rows; fill it or give another", table->path);
    return PITH_OK;
}

pith_status table_read(Arena *arena, const char *path, TableDialect dialect, Table *table) {
    *table = (Table){.path = path};
    MappedFile file;
    TRY(file_map(path, &file));
    pith_status status = read_mapped(arena, file, dialect, table);
    file_unmap(&file);
    return status;
}
