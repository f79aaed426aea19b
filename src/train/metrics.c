#include "train/metrics.h"

#include <math.h>
#include <stdlib.h>

#include "base/arena.h"

/* The normal distribution's 97.5th percentile. */
static const double Z_95 = 1.959963984540054;

static int first_largest(const float *values, int count) {
    int best = 0;
    for (int i = 1; i < count; i++)
        if (values[i] > values[best])
            best = i;
    return best;
}

/* The softmax's two parts. Added up they would lose the small one beside a huge logit. */
typedef struct {
    double largest;
    double log_sum; /* of the exponentials, after taking away the largest logit */
} Normaliser;

static Normaliser normaliser_of(const float *logits, int count) {
    int best = first_largest(logits, count);
    double largest = logits[best], others = 0;
    for (int i = 0; i < count; i++)
        others += i == best ? 0 : exp(logits[i] - largest);
    return (Normaliser){largest, log1p(others)};
}

static double log_probability(Normaliser normaliser, float logit) {
    return (logit - normaliser.largest) - normaliser.log_sum;
}

double softmax(const float *logits, int count, float *probabilities) {
    Normaliser normaliser = normaliser_of(logits, count);
    for (int i = 0; probabilities && i < count; i++)
        probabilities[i] = (float)exp(log_probability(normaliser, logits[i]));
    return normaliser.largest + normaliser.log_sum;
}

typedef struct {
    const float *logits;
    const int *labels;
    int64_t images;
    int classes;
    Normaliser *normalisers; /* for each image */
    int64_t *members, *hits; /* for each class: its images, and those answered rightly */
    double *positives;       /* room for one class's scores */
} Answers;

/* Logs rank as probabilities do, and still tell apart those that would round to 0 or 1. */
static double score_of(const Answers *answers, int64_t image, int label) {
    float logit = answers->logits[image * answers->classes + label];
    return log_probability(answers->normalisers[image], logit);
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static int64_t count_below(const double *sorted, int64_t count, double value) {
    int64_t low = 0, high = count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (sorted[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The area under the ROC curve is the chance that an image of the class outscores an image of
 * another, with a tie as half (Mann and Whitney's U). */
static double class_auroc(const Answers *answers, int label) {
    int64_t count = 0;
    for (int64_t image = 0; image < answers->images; image++)
        if (answers->labels[image] == label)
            answers->positives[count++] = score_of(answers, image, label);
    qsort(answers->positives, (size_t)count, sizeof *answers->positives, compare_doubles);
    double half_losses = 0;
    for (int64_t image = 0; image < answers->images; image++) {
        if (answers->labels[image] == label)
            continue;
        double score = score_of(answers, image, label);
        int64_t below = count_below(answers->positives, count, score), up_to = below;
        if (below < count && answers->positives[below] == score)
            up_to = count_below(answers->positives, count, nextafter(score, INFINITY));
        half_losses += (double)(below + up_to);
    }
    double pairs = (double)count * (double)(answers->images - count);
    return pairs > 0 ? 1 - half_losses / (2 * pairs) : NAN;
}

static void set_wilson_interval(pith_scores *scores) {
    double n = (double)scores->images, p = scores->accuracy, z2 = Z_95 * Z_95;
    double centre = (p + z2 / (2 * n)) / (1 + z2 / n);
    double radius = Z_95 * sqrt(p * (1 - p) / n + z2 / (4 * n * n)) / (1 + z2 / n);
    scores->accuracy_low = p == 0 ? 0 : centre - radius;
    scores->accuracy_high = p == 1 ? 1 : centre + radius;
}

static void score_images(Answers *answers, pith_scores *scores) {
    double loss = 0, hits = 0;
    for (int64_t image = 0; image < answers->images; image++) {
        const float *logits = answers->logits + image * answers->classes;
        int label = answers->labels[image], answer = first_largest(logits, answers->classes);
        answers->normalisers[image] = normaliser_of(logits, answers->classes);
        answers->members[label]++;
        answers->hits[label] += answer == label;
        hits += answer == label;
        loss -= score_of(answers, image, label);
        if (scores->confusion)
            scores->confusion[label * answers->classes + answer]++;
    }
    scores->loss = loss / (double)answers->images;
    scores->accuracy = hits / (double)answers->images;
    set_wilson_interval(scores);
}

static void score_classes(const Answers *answers, pith_scores *scores) {
    double present = 0, largest = 0, recalls = 0, aurocs = 0;
    for (int label = 0; label < answers->classes; label++) {
        double members = (double)answers->members[label];
        scores->recall[label] = members > 0 ? (double)answers->hits[label] / members : NAN;
        if (members > 0) {
            present++;
            largest = fmax(largest, members);
            recalls += scores->recall[label];
            aurocs += class_auroc(answers, label);
        }
    }
    scores->majority_accuracy = largest / (double)answers->images;
    scores->balanced_accuracy = recalls / present;
    scores->auroc = isnan(scores->loss) ? NAN : aurocs / present;
}

static pith_status score(Arena *scratch, Answers *answers, pith_scores *scores) {
    size_t classes = (size_t)answers->classes;
    bool confusion = classes <= MAX_CONFUSION_CLASSES;
    scores->recall = calloc(classes, sizeof *scores->recall);
    scores->confusion = confusion ? calloc(classes * classes, sizeof *scores->confusion) : NULL;
    if (!scores->recall || (confusion && !scores->confusion))
        return FAIL(PITH_NO_MEMORY, "out of memory for the scores; close other programs");
    TRY_NEW(scratch, answers->normalisers, answers->images);
    TRY_NEW(scratch, answers->positives, answers->images);
    TRY_NEW(scratch, answers->members, classes);
    TRY_NEW(scratch, answers->hits, classes);
    score_images(answers, scores);
    score_classes(answers, scores);
    return PITH_OK;
}

pith_status scores_compute(const float *logits, const int *labels, int64_t images, int classes,
                           pith_scores *scores) {
    *scores = (pith_scores){.images = images, .classes = classes};
    Answers answers = {.logits = logits, .labels = labels, .images = images, .classes = classes};
    Arena scratch = {0};
    pith_status status = score(&scratch, &answers, scores);
    arena_free(&scratch);
    if (status != PITH_OK)
        pith_scores_free(scores);
    return status;
}

void pith_scores_free(pith_scores *scores) {
    if (!scores)
        return;
    free(scores->recall);
    free(scores->confusion);
    *scores = (pith_scores){0};
}
