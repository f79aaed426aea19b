/* The manual page as groff sets it, and the completions in their shells. A test reports a skip
 * without its program. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "support/check.h"
#include "support/command.h"

/* What is typed, with a Tab, and the arguments that result. */
static const char *const TYPED[][2] = {
    {"pith tra\t", "train|"},
    {"pith graph det\t", "graph|detect|"},
    {"pith graph generate com\t", "graph|generate|complete|"},
    {"pith train x --precision b\t", "train|x|--precision|bf16|"},
    {"pith train x --mask=m\t", "train|x|--mask=multiply|"},
    {"pith train x --head\t", "train|x|--head-only|"},
    {"pith train x --graph den\t", "train|x|--graph|dense|"},
    {"pith train x --graph net\t", "train|x|--graph|network.txt|"},
    {"pith train x --out n\tz", "train|x|--out|new runs/z|"},
    {"pith train x --epochs net\t", "train|x|--epochs|net|"},
    {"pith predict x new\\ runs/a\t", "predict|x|new runs/a b.png|"},
    {"pith predict x --head\t", "predict|x|--head|"},
};

static void require(const char *program) {
    setenv("PROGRAM", program, 1);
    if (shell("command -v $PROGRAM")->status != 0)
        skip();
}

static void expect_completions(const char *type_into_shell) {
    for (size_t i = 0; i < COUNT_OF(TYPED); i++) {
        setenv("TYPED", TYPED[i][0], 1);
        assert_string_equal(shell(type_into_shell)->out, TYPED[i][1]);
    }
}

static void bash_completes(void **state) {
    require("bash");
    shell("pith completions bash >rc; echo 'HISTFILE=; pith() { printf \"%s|\" \"$@\"; }' >>rc");
    expect_completions("echo \"$TYPED\" | INPUTRC=/dev/null bash --rcfile rc -i");
}

static void zsh_completes(void **state) {
    require("zsh");
    shell("pith completions zsh >_pith");
    expect_completions("'" TESTS_FOLDER "/cli/type-into-zsh' \"$TYPED\"");
}

static void fish_completes(void **state) {
    require("fish");
    const Outcome *outcome = shell(
        "pith completions fish >pith.fish && HOME=$PWD fish -c 'source pith.fish; for line in "
        "tra \"graph det\" \"train x --mask=m\" \"train x --head\" \"train x --graph net\" "
        "\"train x --out n\" \"train x --epochs net\" \"predict x net\" \"bench in\";"
        "complete -C \"pith $line\" | cut -f 1 | head -n 1; end'");
    assert_string_equal(outcome->err, "");
    assert_string_equal(outcome->out, "train\ndetect\n--mask=multiply\n--head-only\nnetwork.txt\n"
                                      "new runs/\nnetwork.txt\ninfer\n");
}

static void the_page_has_every_option_and_no_fault(void **state) {
    require("groff");
    const Outcome *outcome = shell("pith manual | groff -man -ww -Tutf8 -P-cbou >page");
    assert_string_equal(outcome->err, "");
    assert_string_equal(shell("grep -c 'pith train photos/ --out run' page")->out, "2\n");
    outcome = shell("for command in train sweep eval inspect hcore 'graph detect'; do "
                    "pith $command --help | grep -oE '^  --[a-z-]+'; done | "
                    "while read option; do grep -qe \"^ *$option\" page && echo y || echo $option;"
                    "done | uniq");
    assert_string_equal(outcome->out, "y\n");
}

static void wrong_usage_is_refused(void **state) {
    expect_complaint("pith completions csh", 2, "give bash, zsh or fish");
    expect_complaint("pith manual train", 2, "the form is 'pith manual'");
}

static int make_files(void **state) {
    return shell("mkdir 'new runs' && touch 'new runs/a b.png' network.txt")->status;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bash_completes),
        cmocka_unit_test(zsh_completes),
        cmocka_unit_test(fish_completes),
        cmocka_unit_test(the_page_has_every_option_and_no_fault),
        cmocka_unit_test(wrong_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, make_files, NULL);
}
