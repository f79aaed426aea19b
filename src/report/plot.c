#include "report/plot.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "report/svg.h"

enum {
    WIDTH = 420,
    LEFT = 64,
    RIGHT = 400,
    TOP = 12,
    OBLONG_HEIGHT = 200,
    BELOW_AXIS = 46,
    LEGEND_ROW = 20,
    LETTER_WIDTH = 7, /* about; SVG cannot lay text out */
    MOST_DOTS = 40,
};

static const char *const PALETTE[] = {"blue", "orange", "violet", "green", "pink", "gold"};

/* An axis as it is drawn: values from `low` to `high` go to pixels from `from` to `to`. */
typedef struct {
    double low, high, step;
    double from, to;
} Scale;

typedef struct {
    const Plot *plot;
    Scale x, y;
} Layout;

static bool is_drawn(const PlotPoint *point) {
    return isfinite(point->x) && isfinite(point->y);
}

static int points_drawn(const PlotSeries *series) {
    int count = 0;
    for (int i = 0; i < series->count; i++)
        count += is_drawn(&series->points[i]);
    return count;
}

static void widen(Scale *scale, double value) {
    scale->low = fmin(scale->low, value);
    scale->high = fmax(scale->high, value);
}

/* The least of 1, 2 or 5 times a power of ten that cuts `span` into at most five parts. */
static double round_step(double span) {
    double power = pow(10, floor(log10(span / 5))), ratio = span / 5 / power - 1e-9;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

/* `scale` comes with the range of the points. */
static void choose_ticks(const PlotAxis *axis, Scale *scale) {
    bool fits = axis->low == axis->high;
    double low = fits ? scale->low : axis->low, high = fits ? scale->high : axis->high;
    if (fits) { /* a flat line still needs an axis */
        double least_span = axis->whole ? 1 : fmax(fabs(high) / 50, 0.01);
        low = fmax(low < 0 ? low : 0, fmin(low, high - least_span));
        high = fmax(high, low + least_span);
    }
    double step = scale->step = fmax(round_step(high - low), axis->whole);
    bool rounds = fits && !axis->whole;
    scale->low = rounds ? floor(low / step + 1e-9) * step : low;
    scale->high = rounds ? ceil(high / step - 1e-9) * step : high;
}

/* False when the plot has no points. */
static bool lay_out(const Plot *plot, Layout *layout) {
    double bottom = TOP + (plot->square ? RIGHT - LEFT : OBLONG_HEIGHT);
    *layout = (Layout){
        plot, {INFINITY, -INFINITY, 0, LEFT, RIGHT}, {INFINITY, -INFINITY, 0, bottom, TOP}};
    for (int s = 0; s < plot->series_count; s++) {
        for (int i = 0; i < plot->series[s].count; i++) {
            const PlotPoint *point = &plot->series[s].points[i];
            if (!is_drawn(point))
                continue;
            widen(&layout->x, point->x);
            widen(&layout->y, point->y);
            widen(&layout->y, point->low < point->high ? point->low : point->y);
            widen(&layout->y, point->low < point->high ? point->high : point->y);
        }
    }
    if (layout->x.low > layout->x.high)
        return false;
    if (plot->mark.given)
        widen(&layout->x, plot->mark.value);
    choose_ticks(&plot->x, &layout->x);
    choose_ticks(&plot->y, &layout->y);
    return true;
}

static double place(Scale scale, double value) {
    return scale.from + (value - scale.low) / (scale.high - scale.low) * (scale.to - scale.from);
}

static void write_value(Page *page, const PlotAxis *axis, double value) {
    page_print(page, axis->percent ? "%.4g%%" : "%.6g", axis->percent ? 100 * value : value);
}

static void draw_ticks(Page *page, const Layout *layout, bool across) {
    Scale scale = across ? layout->x : layout->y;
    int64_t last = (int64_t)floor(scale.high / scale.step + 1e-9);
    for (int64_t tick = (int64_t)ceil(scale.low / scale.step - 1e-9); tick <= last; tick++) {
        double value = (double)tick * scale.step, at = place(scale, value);
        if (across)
            page_print(page, "<text x='%.1f' y='%.0f' text-anchor='middle'>", at,
                       layout->y.from + 18);
        else
            page_print(page,
                       "<path class='rule' d='M%d %.1fH%d'/><text x='%d' y='%.1f' "
                       "text-anchor='end'>",
                       LEFT, at, RIGHT, LEFT - 8, at + 4);
        write_value(page, across ? &layout->plot->x : &layout->plot->y, value);
        page_print(page, "</text>\n");
    }
}

static void draw_axes(Page *page, const Layout *layout) {
    draw_ticks(page, layout, true);
    draw_ticks(page, layout, false);
    page_print(page, "<text x='%d' y='%.0f' text-anchor='middle'>", (LEFT + RIGHT) / 2,
               layout->y.from + 37);
    page_text(page, layout->plot->x.title);
    page_print(page,
               "</text>\n<text transform='translate(13 %.0f) rotate(-90)' text-anchor='middle'>",
               (layout->y.from + TOP) / 2);
    page_text(page, layout->plot->y.title);
    page_print(page, "</text>\n");
}

static void draw_line(Page *page, const Layout *layout, const PlotSeries *series) {
    page_print(page, "<polyline class='%s' points='",
               series->style == PLOT_REFERENCE ? "dashed" : "line");
    for (const PlotPoint *point = series->points; point < series->points + series->count; point++)
        if (is_drawn(point))
            page_print(page, "%.1f,%.1f ", place(layout->x, point->x), place(layout->y, point->y));
    page_print(page, "'/>\n");
}

static void draw_point(Page *page, const Layout *layout, const PlotPoint *point, bool dotted) {
    double x = place(layout->x, point->x), y = place(layout->y, point->y);
    if (point->low < point->high)
        page_print(page, "<path class='edges' d='M%.1f %.1fh6h-3V%.1fh-3h6'/>", x - 3,
                   place(layout->y, point->low), place(layout->y, point->high));
    if (dotted) {
        page_print(page, "<circle cx='%.1f' cy='%.1f' r='3'><title>", x, y);
        write_value(page, &layout->plot->x, point->x);
        page_print(page, ": ");
        write_value(page, &layout->plot->y, point->y);
        page_print(page, "</title></circle>\n");
    }
    if (point->label) {
        bool leftwards = x > (LEFT + RIGHT) / 2.0;
        page_print(page, "<text x='%.1f' y='%.1f' text-anchor='%s'>", x + (leftwards ? -6 : 6),
                   y < TOP + 10 ? y + 15 : y - 6, leftwards ? "end" : "start");
        page_text(page, point->label);
        page_print(page, "</text>\n");
    }
}

static const char *colour_of(const Plot *plot, int series) {
    size_t coloured = 0;
    for (int s = 0; s < series; s++)
        coloured += plot->series[s].style != PLOT_REFERENCE;
    return plot->series[series].style == PLOT_REFERENCE ? "faint"
                                                        : PALETTE[coloured % COUNT_OF(PALETTE)];
}

static void draw_series(Page *page, const Layout *layout, int index) {
    const PlotSeries *series = &layout->plot->series[index];
    bool dotted =
        series->style == PLOT_DOTS || (series->style == PLOT_LINE && series->count <= MOST_DOTS);
    page_print(page, "<g class='%s'>", colour_of(layout->plot, index));
    if (series->style != PLOT_DOTS)
        draw_line(page, layout, series);
    for (int i = 0; i < series->count; i++)
        if (is_drawn(&series->points[i]))
            draw_point(page, layout, &series->points[i], dotted);
    page_print(page, "</g>\n");
}

/* Returns the drawing's height. Without a page, that is all it does. */
static int draw_legend(Page *page, const Layout *layout) {
    const Plot *plot = layout->plot;
    int x = WIDTH, y = (int)layout->y.from + BELOW_AXIS;
    for (int s = 0; s < plot->series_count; s++) {
        const PlotSeries *series = &plot->series[s];
        if (!series->name || points_drawn(series) == 0)
            continue;
        int width = 34 + LETTER_WIDTH * (int)strnlen(series->name, WIDTH);
        if (x + width > WIDTH) {
            x = LEFT;
            y += LEGEND_ROW;
        }
        if (page) {
            page_print(page, "<path class='%s %s' d='M%d %dh16'/><text x='%d' y='%d'>",
                       series->style == PLOT_REFERENCE ? "dashed" : "line", colour_of(plot, s), x,
                       y - 12, x + 21, y - 8);
            page_text(page, series->name);
            page_print(page, "</text>\n");
        }
        x += width;
    }
    return y;
}

static void draw(Page *page, const void *subject) {
    const Layout *layout = subject;
    draw_axes(page, layout);
    if (layout->plot->mark.given)
        page_print(page, "<path class='dashed faint' d='M%.1f %dV%.0f'/>\n",
                   place(layout->x, layout->plot->mark.value), TOP, layout->y.from);
    for (int s = 0; s < layout->plot->series_count; s++)
        draw_series(page, layout, s);
    draw_legend(page, layout);
}

static Svg svg_of(const Layout *layout) {
    return (Svg){layout->plot->name,        layout->plot->title, WIDTH,
                 draw_legend(NULL, layout), .draw = draw,        layout};
}

void plot_draw(Page *page, const Plot *plot) {
    Layout layout;
    if (!lay_out(plot, &layout))
        return;
    Svg svg = svg_of(&layout);
    page_print(page, "<figure>");
    svg_figure(page, &svg);
    page_print(page, "<figcaption>");
    page_text(page, plot->caption);
    page_print(page, "</figcaption></figure>\n");
}

pith_status plot_write(const Plot *plot, const char *path) {
    Layout layout;
    if (!lay_out(plot, &layout))
        return FAIL(PITH_BAD_INPUT, "%s: there are no points to plot", path);
    Svg svg = svg_of(&layout);
    return svg_write(&svg, path);
}
