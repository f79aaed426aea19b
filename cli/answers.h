/* What `predict` and `explain` do alike with the answer for each file. */
#ifndef PITH_CLI_ANSWERS_H
#define PITH_CLI_ANSWERS_H

#include "json.h"
#include "pith/pith.h"

typedef struct {
    pith_model_info model;

    /* Each gets only answers for files that could be read. */
    json_t *(*add_fields)(json_t *line, const pith_model_info *model, const pith_answer *answer);
    void (*print_more)(const pith_model_info *model, const pith_answer *answer);

    bool unreadable; /* some file was */
} Answers;

/* A pith_answer_callback whose `user` is an Answers. Prints the file and its likeliest class, and
 * what the command has to add. */
void answers_print(void *user, const pith_answer *answer);

int answers_exit_status(const Answers *answers, pith_status status);

/* Adds `label`, `index` and `probability` for the class at `rank`, from 0. */
json_t *with_class(json_t *object, const pith_model_info *model, const pith_answer *answer,
                   int rank);

/* Prints that class and its probability. */
void print_class(const pith_model_info *model, const pith_answer *answer, int rank);

#endif
