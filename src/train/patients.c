#include "train/patients.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "train/metrics.h"

static int compare_groups(const void *left, const void *right, void *samples) {
    const char *a = ((const Sample *)samples)[*(const int *)left].group;
    const char *b = ((const Sample *)samples)[*(const int *)right].group;
    return a && b ? strcasecmp(a, b) : !b - !a;
}

pith_status patients_of(Arena *arena, Samples samples, Patients *patients) {
    *patients = (Patients){0};
    int *order, *patient_of;
    TRY_NEW(arena, order, samples.count);
    TRY_NEW(arena, patient_of, samples.count);
    bool any = false;
    for (int i = 0; i < samples.count; i++) {
        order[i] = i;
        any |= samples.items[i].group != NULL;
    }
    if (!any)
        return PITH_OK;
    qsort_r(order, (size_t)samples.count, sizeof *order, compare_groups, samples.items);
    for (int i = 0; i < samples.count; i++) {
        patients->count += i == 0 || !samples.items[order[i]].group ||
                           compare_groups(&order[i - 1], &order[i], samples.items) != 0;
        patient_of[order[i]] = patients->count - 1;
    }
    patients->of_case = patient_of;
    return PITH_OK;
}

/* The classes from the mildest, and each class's place among them. */
typedef struct {
    int *order, *grade_of;
} Severity;

/* The longest name that `text` starts with, since a name may itself hold a comma; or -1. */
static int class_at(const Answered *answered, const char *text, size_t *length) {
    int found = -1;
    for (int label = 0; label < answered->classes; label++) {
        size_t own = strlen(answered->class_names[label]);
        if ((found < 0 || own > *length) && strncmp(text, answered->class_names[label], own) == 0 &&
            (text[own] == ',' || text[own] == '\0')) {
            found = label;
            *length = own;
        }
    }
    return found;
}

static pith_status read_severity(Arena *arena, const Answered *answered, const char *text,
                                 Severity *severity) {
    bool *listed;
    TRY_NEW(arena, listed, answered->classes);
    TRY_NEW(arena, severity->order, answered->classes);
    TRY_NEW(arena, severity->grade_of, answered->classes);
    int grade = 0;
    for (const char *at = text; *at; at += strspn(at, ", ")) {
        size_t length = 0;
        int label = class_at(answered, at, &length);
        if (label < 0 || listed[label])
            return FAIL(PITH_BAD_OPTION, "--severity: \"%.*s\" %s; name each class once",
                        (int)strcspn(at, ","), at, label < 0 ? "is not a class" : "comes twice");
        listed[label] = true;
        severity->order[grade] = label;
        severity->grade_of[label] = grade++;
        at += length;
    }
    for (int label = 0; label < answered->classes; label++)
        if (!listed[label])
            return FAIL(PITH_BAD_OPTION, "--severity: \"%s\" is missing; name each class once",
                        answered->class_names[label]);
    return PITH_OK;
}

static pith_status label_patients(const Answered *answered, Patients patients, Severity severity,
                                  int *labels) {
    memset(labels, -1, (size_t)patients.count * sizeof *labels);
    for (int i = 0; i < answered->samples.count; i++) {
        const Sample *sample = &answered->samples.items[i];
        int *label = &labels[patients.of_case[i]];
        if (*label >= 0 && *label != sample->label && !severity.order)
            return FAIL(PITH_BAD_INPUT,
                        "--by patient: %s has images of both \"%s\" and \"%s\"; list the classes "
                        "from the mildest with --severity A,B,...",
                        sample->group, answered->class_names[*label],
                        answered->class_names[sample->label]);
        if (*label < 0 ||
            (severity.order && severity.grade_of[sample->label] > severity.grade_of[*label]))
            *label = sample->label;
    }
    return PITH_OK;
}

/* A patient is at least of some grade with the highest probability that any image gives that. */
static void keep_worst(const float *probabilities, Severity severity, int classes,
                       double *at_least) {
    double tail = 0;
    for (int grade = classes - 1; grade >= 0; grade--) {
        int label = severity.order[grade];
        tail += probabilities[label];
        at_least[label] = fmax(at_least[label], tail);
    }
}

/* The logs of each patient's probabilities, up to a constant. */
static pith_status pool(Arena *arena, const Answered *answered, Patients patients,
                        Severity severity, float *logits) {
    size_t classes = (size_t)answered->classes;
    float *probabilities;
    double *pooled;
    TRY_NEW(arena, probabilities, classes);
    TRY_NEW(arena, pooled, (size_t)patients.count * classes);
    for (size_t i = 0; i < (size_t)answered->samples.count; i++) {
        double *own = pooled + (size_t)patients.of_case[i] * classes;
        softmax(answered->logits + i * classes, (int)classes, probabilities);
        if (severity.order)
            keep_worst(probabilities, severity, (int)classes, own);
        for (size_t c = 0; !severity.order && c < classes; c++)
            own[c] += probabilities[c];
    }
    for (size_t at = 0; at < (size_t)patients.count * classes; at += classes) {
        for (size_t grade = 0; severity.order && grade + 1 < classes; grade++)
            pooled[at + severity.order[grade]] -= pooled[at + severity.order[grade + 1]];
        for (size_t c = 0; c < classes; c++)
            logits[at + c] = (float)log(fmax(pooled[at + c], FLT_MIN));
    }
    return PITH_OK;
}

static pith_status by_patient(Arena *arena, const Answered *answered, const char *grades,
                              Patients patients, Outcomes *outcomes) {
    if (patients.count == 0)
        return FAIL(PITH_BAD_OPTION, "--by patient: the images have no patients; name them with "
                                     "--group-column or --group-pattern");
    Severity severity = {0};
    if (grades)
        TRY(read_severity(arena, answered, grades, &severity));
    int *labels;
    float *logits;
    TRY_NEW(arena, labels, patients.count);
    TRY_NEW(arena, logits, (size_t)patients.count * (size_t)answered->classes);
    TRY(label_patients(answered, patients, severity, labels));
    *outcomes = (Outcomes){logits, labels, patients.count, .classes = answered->classes};
    return answered->logits ? pool(arena, answered, patients, severity, logits) : PITH_OK;
}

pith_status outcomes_of(Arena *arena, const Answered *answered, pith_scoring scoring,
                        Outcomes *outcomes) {
    Samples samples = answered->samples;
    Patients patients;
    TRY(patients_of(arena, samples, &patients));
    if (scoring.severity && scoring.by != PITH_BY_PATIENT)
        return FAIL(PITH_BAD_OPTION, "--severity grades patients; give --by patient too");
    if (scoring.by == PITH_BY_PATIENT && samples.count > 0)
        return by_patient(arena, answered, scoring.severity, patients, outcomes);
    int *labels;
    TRY_NEW(arena, labels, samples.count);
    for (int i = 0; i < samples.count; i++)
        labels[i] = samples.items[i].label;
    *outcomes = (Outcomes){answered->logits, labels, samples.count, answered->classes, patients};
    return PITH_OK;
}

pith_status score_answered(Arena *arena, const Answered *answered, pith_scoring scoring,
                           Outcomes *outcomes, pith_scores *scores) {
    TRY(outcomes_of(arena, answered, scoring, outcomes));
    TRY(scores_resample(outcomes, scores));
    scores->images = answered->samples.count;
    scores->by_patient = scoring.by == PITH_BY_PATIENT;
    if (scores->by_patient)
        scores->patients = outcomes->cases;
    return PITH_OK;
}
