#include "answers.h"

#include <stdlib.h>

#include "console.h"
#include "shared.h"
#include "text.h"

json_t *with_class(json_t *object, const pith_model_info *model, const pith_answer *answer,
                   int rank) {
    int index = answer->ranking[rank];
    object = with_field(object, "label", text_json(model->class_names[index]));
    object = with_field(object, "index", json_integer(index));
    return with_field(object, "probability", number_json(answer->probabilities[index]));
}

void print_class(const pith_model_info *model, const pith_answer *answer, int rank) {
    int index = answer->ranking[rank];
    fputs(style(stdout, rank == 0 ? BOLD : PLAIN), stdout);
    print_text(stdout, model->class_names[index]);
    printf("%s (%.1f%%)", style(stdout, PLAIN), 100 * answer->probabilities[index]);
}

void answers_print(void *user, const pith_answer *answer) {
    Answers *answers = user;
    if (answer->error) {
        complain(EXIT_FAILURE, "%s", answer->error);
        answers->unreadable = true;
    } else if (shared.json) {
        json_t *line = json_pack("{so}", "file", text_json(answer->file));
        line = with_class(line, &answers->model, answer, 0);
        if (answer->fold)
            line = with_field(line, "fold", json_integer(answer->fold));
        print_json(answers->add_fields(line, &answers->model, answer));
    } else {
        result_begin();
        print_text(stdout, answer->file);
        fputs(": ", stdout);
        print_class(&answers->model, answer, 0);
        if (answer->fold)
            printf(" by fold %d", answer->fold);
        answers->print_more(&answers->model, answer);
        putchar('\n');
        result_end();
    }
}

int answers_exit_status(const Answers *answers, pith_status status) {
    if (status != PITH_OK)
        return complain_of(status);
    return answers->unreadable ? EXIT_FAILURE : EXIT_SUCCESS;
}
