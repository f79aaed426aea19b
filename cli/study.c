#include "study.h"

#include <inttypes.h>

#include "console.h"
#include "scores.h"
#include "values.h"

pith_scoring scoring;
pith_explanation_checks checks;

static const Option SCORING[] = {
    {"--by", "image|patient", read_choice_from_0, &scoring.by,
     "score each image (default), or each patient once"},
    {"--severity", "A,B,...", read_text, &scoring.severity,
     "the classes from the mildest; a patient's worst image counts"},
    {0},
};

static const Option CHECKS[] = {
    {"--truth", "DIR|TABLE", read_text, &checks.truth,
     "masks or heat maps, or circles as file,x,y,radius"},
    {"--faithfulness", NULL, read_flag, &checks.faithfulness,
     "see how the answer falls without its core patches"},
    {0},
};

const OptionGroup SCORING_OPTIONS = {"Scores", SCORING};
const OptionGroup CHECK_OPTIONS = {"Judging the explanations", CHECKS};

static void print_localisation(const pith_explanation_scores *scores) {
    printf("\n%sPointing             %5.1f%%%s  (95%% interval %.1f to %.1f, %" PRId64
           " image%s with truth)\n",
           style(stdout, BOLD), 100 * scores->model.pointing, style(stdout, PLAIN),
           100 * scores->pointing_ci.low, 100 * scores->pointing_ci.high, scores->images_with_truth,
           scores->images_with_truth == 1 ? "" : "s");
    print_figure("at the middle", scores->middle.pointing, PITH_NO_INTERVAL, true);
    print_figure("by chance", scores->chance.pointing, PITH_NO_INTERVAL, true);
    printf("%sOverlap (IoU)        %6.3f%s", style(stdout, BOLD), scores->model.iou,
           style(stdout, PLAIN));
    print_interval(scores->iou_ci, false);
    putchar('\n');
    print_figure("at the middle", scores->middle.iou, PITH_NO_INTERVAL, false);
    print_figure("by chance", scores->chance.iou, PITH_NO_INTERVAL, false);
}

static void print_shares(const char *name, const double shares[PITH_REMOVALS]) {
    printf("  %-18s", name);
    for (int step = 0; step < PITH_REMOVALS; step++)
        printf(" %5.1f%%", 100 * shares[step]);
    putchar('\n');
}

void print_explanation_scores(const pith_explanation_scores *scores) {
    if (scores->images_with_truth > 0)
        print_localisation(scores);
    if (scores->images == 0 || isnan(scores->faithfulness))
        return;
    printf("\n%sFaithfulness         %5.1f%s ", style(stdout, BOLD), 100 * scores->faithfulness,
           style(stdout, PLAIN));
    print_interval(scores->faithfulness_ci, true);
    puts("  the mean gap between the answer's probabilities");
    print_shares("patches removed", scores->removed_share);
    print_shares("the most important", scores->without_core);
    print_shares("random ones", scores->without_random);
}

static json_t *shares_json(const double shares[PITH_REMOVALS]) {
    json_t *list = json_array();
    for (int step = 0; step < PITH_REMOVALS; step++)
        list = with_item(list, number_json(shares[step]));
    return list;
}

json_t *with_explanation_scores(json_t *object, const pith_explanation_scores *scores) {
    if (scores->images == 0)
        return object;
    if (checks.truth) {
        object = with_field(object, "images_with_truth", json_integer(scores->images_with_truth));
        object = with_estimate(object, "pointing", scores->model.pointing, scores->pointing_ci);
        object = with_field(object, "pointing_chance", number_json(scores->chance.pointing));
        object = with_field(object, "pointing_middle", number_json(scores->middle.pointing));
        object = with_estimate(object, "iou", scores->model.iou, scores->iou_ci);
        object = with_field(object, "iou_chance", number_json(scores->chance.iou));
        object = with_field(object, "iou_middle", number_json(scores->middle.iou));
    }
    if (!checks.faithfulness)
        return object;
    object = with_estimate(object, "faithfulness", scores->faithfulness, scores->faithfulness_ci);
    object = with_field(object, "removed", shares_json(scores->removed_share));
    object = with_field(object, "without_core", shares_json(scores->without_core));
    return with_field(object, "without_random", shares_json(scores->without_random));
}
