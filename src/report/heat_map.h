/* A value for each core-periphery graph of a grid, as in CP-ViT's Figure 4. */
#ifndef PITH_REPORT_HEAT_MAP_H
#define PITH_REPORT_HEAT_MAP_H

#include "report/page.h"

typedef struct {
    int nodes, core;
    double value; /* a fraction of 1, or NaN */
    bool marked;
} HeatCell;

typedef struct {
    const char *name, *title; /* as in Svg */
    const char *colour;       /* a class of the palette */
    int step;
    const HeatCell *cells;
    int count;
    double diagonal; /* the value of the graphs that are all core */
} HeatMap;

/* Writes an <svg>. */
void heat_map_draw(Page *page, const HeatMap *map);

#endif
