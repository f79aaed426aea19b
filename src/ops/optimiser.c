#include "ops/passes.h"

static float gradient_norm(const Parameter *parameters, int count) {
    double squares = 0;
    for (const Parameter *p = parameters; p < parameters + count; p++)
        for (size_t i = 0; p->grad && i < parameter_count(p); i++)
            squares += (double)p->grad[i] * p->grad[i];
    return (float)sqrt(squares);
}

static void update_by_sgd(const Parameter *p, const OptimiserStep *step, double grad_scale) {
    const double decay = p->decays ? step->weight_decay : 0;
    for (size_t i = 0; i < parameter_count(p); i++) {
        double m = (double)step->beta1 * p->first_moment[i] + p->grad[i] * grad_scale +
                   decay * p->value[i];
        p->first_moment[i] = (float)m;
        p->value[i] = (float)(p->value[i] - (double)step->rate * p->rate_scale * m);
    }
}

static void update(const Parameter *p, const OptimiserStep *step, double grad_scale) {
    const double beta1 = step->beta1, beta2 = step->beta2;
    const double rate = (double)step->rate * p->rate_scale;
    const double kept = p->decays ? 1 - rate * step->weight_decay : 1;
    const double correction1 = 1 - pow(beta1, (double)step->step);
    const double correction2 = 1 - pow(beta2, (double)step->step);
    for (size_t i = 0; i < parameter_count(p); i++) {
        double g = p->grad[i] * grad_scale;
        double m = beta1 * p->first_moment[i] + (1 - beta1) * g;
        double v = beta2 * p->second_moment[i] + (1 - beta2) * g * g;
        double direction = m / correction1 / (sqrt(v / correction2) + step->epsilon);
        p->first_moment[i] = (float)m;
        p->second_moment[i] = (float)v;
        p->value[i] = (float)(kept * p->value[i] - rate * direction);
    }
}

float reference_optimise(const Parameter *parameters, int count, const OptimiserStep *step) {
    const float norm = gradient_norm(parameters, count);
    const double grad_scale = step->clip > 0 ? fmin(1, step->clip / (norm + 1e-6)) : 1;
    for (const Parameter *p = parameters; p < parameters + count; p++) {
        if (!p->grad)
            continue;
        if (isfinite(norm))
            (step->sgd ? update_by_sgd : update)(p, step, grad_scale);
        memset(p->grad, 0, parameter_count(p) * sizeof *p->grad);
    }
    return norm;
}
