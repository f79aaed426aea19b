/* An installation that has been moved, as its users meet it. */
#include <stdlib.h>
#include <string.h>

#include "support/check.h"
#include "support/command.h"
#include "support/pictures.h"
#include "support/tiny.h"

#define STRICT_CC "cc -std=c11 -pedantic -Wall -Werror "

/* One pixel. Only pith-decode reads this format. */
static const char GIF[] = "GIF89a\1\0\1\0\x80\0\0\xFF\0\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;";

static const char *output_of(const char *line) {
    const Outcome *outcome = shell(line);
    if (outcome->status != 0)
        fail_msg("%s: status %d, %s%s", line, outcome->status, outcome->out, outcome->err);
    return outcome->out;
}

/* By components, which leaves alone the record of a real installation. */
static int install_and_move(void **state) {
    output_of("for part in runtime development manual mpi cuda; do DESTDIR=$PWD/staged cmake "
              "--install '" BUILD_FOLDER "' --strip --prefix /first --component $part || exit; "
              "done; mv staged/first moved");
    bytes_save(scratch_path("dot.gif"), GIF, sizeof GIF - 1);
    setenv("MODEL", tiny_checkpoint(), 1);
    setenv("DATA", tiny_data(), 1);
    return 0;
}

static void expect_to_decode(const char *predictor) {
    setenv("PREDICT", predictor, 1);
    if (!*output_of("find moved -name pith-decode"))
        return; /* this build has none */
    const Outcome *outcome = shell("$PREDICT \"$MODEL\" dot.gif");
    assert_string_equal(outcome->err, "");
    assert_non_null(strstr(outcome->out, "dot.gif: "));
}

static void only_the_api_is_exported(void **state) {
    const char *const names =
        "cd moved; { nm -gP --defined-only " LIBRARIES "/libpith.a | grep ' '; "
        "nm -DP --defined-only " LIBRARIES "/libpith.so; } | cut -d ' ' -f 1 | sort | uniq -c | "
        "while read count name; do grep -qr \"[ *]$name(\" include && [ $count = 2 ] && "
        "echo ${name%%_*} || echo $name; done | uniq";
    assert_string_equal(output_of(names), "pith\n");
}

static void no_file_names_the_build(void **state) {
    assert_string_equal(
        shell("grep -rlF -e '" BUILD_FOLDER "/' -e '" SOURCE_FOLDER "/src/' -e /first/ moved")->out,
        "");
}

static void the_command_finds_its_files_through_a_link(void **state) {
    output_of("ln -s moved/bin/pith link && test -s moved/share/man/man1/pith.1");
    expect_to_decode("./link predict");
}

static void a_missing_private_folder_is_named(void **state) {
    expect_complaint("mkdir -p alone/bin; cp moved/bin/pith alone/bin; "
                     "alone/bin/pith inspect dot.gif",
                     1, "pith-decode");
}

static void examples_build_with_cmake_and_run(void **state) {
    output_of("cmake -S moved/share/doc/pith/examples -B made -DCMAKE_PREFIX_PATH=\"$PWD/moved\" "
              "&& cmake --build made");
    assert_non_null(strstr(output_of("made/train \"$DATA\" run \"$MODEL\""), "epoch 2: loss"));
    const char *map = output_of("made/explain run \"$(ls \"$DATA\"/test/red/* | head -n 1)\"");
    assert_int_equal(strspn(map, "#.\n"), TINY_PATCHES + 8);
    assert_non_null(strchr(map, '#'));
    assert_non_null(strstr(output_of("printf '%s\\n' a,b a,c b,c a,x b,y c,z >g.csv; "
                                     "made/find_core g.csv"),
                           "core: a b c\n"));
    expect_to_decode("made/predict");
    expect_to_decode("made/predict_static");
}

static void examples_build_with_pkg_config(void **state) {
    output_of("export PKG_CONFIG_PATH=moved/" LIBRARIES "/pkgconfig; "
              "for source in moved/share/doc/pith/examples/*.c; do " STRICT_CC
              "$source $(pkg-config --cflags --libs pith) -o $(basename $source .c) || exit; done");
    expect_to_decode("env LD_LIBRARY_PATH=moved/" LIBRARIES " ./predict");
    output_of("export PKG_CONFIG_PATH=moved/" LIBRARIES "/pkgconfig; " STRICT_CC
              "moved/share/doc/pith/examples/predict.c -o static "
              "$(pkg-config --cflags --static --libs pith | sed s/-lpith/-l:libpith.a/) && "
              "! readelf -d static | grep -F libpith");
    expect_to_decode("./static");
}

static void the_headers_serve_cpp(void **state) {
    output_of("echo '#include <pith/pith.h>\nint main() { return !pith_version(); }' | "
              "c++ -x c++ - -Wall -Werror -Imoved/include -Lmoved/" LIBRARIES " -lpith -o cpp");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_api_is_exported),
        cmocka_unit_test(no_file_names_the_build),
        cmocka_unit_test(the_command_finds_its_files_through_a_link),
        cmocka_unit_test(a_missing_private_folder_is_named),
        cmocka_unit_test(examples_build_with_cmake_and_run),
        cmocka_unit_test(examples_build_with_pkg_config),
        cmocka_unit_test(the_headers_serve_cpp),
    };
    return cmocka_run_group_tests(tests, install_and_move, NULL);
}
