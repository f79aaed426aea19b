/* Line and scatter charts as SVG: within a page, or as files of their own. All names may be a
 * user's text. */
#ifndef PITH_REPORT_PLOT_H
#define PITH_REPORT_PLOT_H

#include "pith/options.h"
#include "report/page.h"

typedef struct {
    double x, y;       /* a point that is not finite is left out */
    double low, high;  /* an interval around y, drawn if low < high */
    const char *label; /* written beside it, or NULL */
} PlotPoint;

typedef enum {
    PLOT_LINE,      /* with dots, while they are few */
    PLOT_CURVE,     /* without dots */
    PLOT_DOTS,      /* without a line */
    PLOT_REFERENCE, /* dashed and grey: a baseline, or a mark */
} PlotStyle;

/* Series take the palette's colours in turn, but for references. */
typedef struct {
    const char *name; /* for the legend, or NULL */
    const PlotPoint *points;
    int count;
    PlotStyle style;
} PlotSeries;

typedef struct {
    const char *title;
    double low, high; /* if equal, the axis fits the points */
    bool percent;     /* the values are fractions of 1, shown as per cent */
    bool whole;       /* ticks fall on whole numbers */
} PlotAxis;

typedef struct {
    const char *name;    /* of its file among the page's figures, without ".svg"; or NULL */
    const char *title;   /* for screen readers */
    const char *caption; /* below it in a page, or NULL */
    PlotAxis x, y;
    const PlotSeries *series;
    int series_count;
    pith_optional mark; /* a dashed vertical line at this x */
    bool square;
} Plot;

/* A <figure>, to put in a <div class='row'>. A plot without points draws nothing. */
void plot_draw(Page *page, const Plot *plot);

pith_status plot_write(const Plot *plot, const char *path);

#endif
