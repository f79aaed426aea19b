#include "report/heat_map.h"

#include <math.h>

#include "base/numbers.h"
#include "report/svg.h"

enum { SIDE = 380, LEFT = 52, TOP = 26, BOTTOM = 42, RIGHT = 10, MOST_TICKS = 10 };
enum { KEY_STEPS = 10, KEY_SQUARE = 12, LEAST_LABELLED = 34 };

typedef struct {
    const HeatMap *map;
    int sizes;     /* along each axis */
    double square; /* its side */
    double low, high;
} Layout;

static double shade_of(const Layout *layout, double value) {
    double range = layout->high - layout->low;
    return 0.07 + 0.68 * (range > 0 ? (value - layout->low) / range : 0.5);
}

static void draw_cell(Page *page, const Layout *layout, HeatCell cell) {
    double side = layout->square, x = LEFT + ((double)cell.nodes / layout->map->step - 1) * side;
    double y = TOP + SIDE - (double)cell.core / layout->map->step * side;
    page_print(page, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' ", x, y, side - 1,
               side - 1);
    if (isnan(cell.value)) {
        page_print(page, "class='rule' fill='none'/>\n");
        return;
    }
    page_print(
        page,
        "class='filled %s' fill-opacity='%.2f'%s><title>%d nodes, %d core: %.1f%%</title></rect>\n",
        layout->map->colour, shade_of(layout, cell.value),
        cell.core == cell.nodes ? " stroke='gray'" : "", cell.nodes, cell.core, 100 * cell.value);
    if (side >= LEAST_LABELLED)
        page_print(page, "<text class='ink' x='%.1f' y='%.1f' text-anchor='middle'>%.1f</text>\n",
                   x + side / 2, y + side / 2 + 4, 100 * cell.value);
    if (cell.marked)
        page_print(
            page,
            "<path stroke='#d00' stroke-width='2' d='M%.1f %.1fl%.1f %.1fm0 -%.1fl-%.1f %.1f'/>\n",
            x + 2, y + 2, side - 5, side - 5, side - 5, side - 5, side - 5);
}

static void draw_axes(Page *page, const Layout *layout) {
    for (int size = 1; size <= layout->sizes; size += CEIL_DIV(layout->sizes, MOST_TICKS)) {
        double middle = (size - 0.5) * layout->square;
        page_print(page, "<text x='%.1f' y='%d' text-anchor='middle'>%d</text>", LEFT + middle,
                   TOP + SIDE + 16, size * layout->map->step);
        page_print(page, "<text x='%d' y='%.1f' text-anchor='end'>%d</text>\n", LEFT - 6,
                   TOP + SIDE - middle + 4, size * layout->map->step);
    }
    page_print(page, "<text x='%d' y='%d' text-anchor='middle'>Nodes</text>\n", LEFT + SIDE / 2,
               TOP + SIDE + 35);
    page_print(
        page,
        "<text transform='translate(14 %d) rotate(-90)' text-anchor='middle'>Core nodes</text>\n",
        TOP + SIDE / 2);
}

/* In the empty corner above the diagonal. */
static void draw_key(Page *page, const Layout *layout) {
    page_print(page, "<text class='ink' x='%d' y='16'>", LEFT);
    page_text(page, layout->map->title);
    page_print(page, "</text>\n");
    if (isnan(layout->low))
        return;
    for (int step = 0; step < KEY_STEPS; step++) {
        double value = layout->low + (layout->high - layout->low) * step / (KEY_STEPS - 1);
        page_print(
            page,
            "<rect x='%d' y='%d' width='%d' height='%d' class='filled %s' fill-opacity='%.2f'/>\n",
            LEFT + step * KEY_SQUARE, TOP + 4, KEY_SQUARE, KEY_SQUARE, layout->map->colour,
            shade_of(layout, value));
    }
    page_print(
        page,
        "<text x='%d' y='%d'>%.1f%%</text><text x='%d' y='%d' text-anchor='end'>%.1f%%</text>\n",
        LEFT, TOP + 32, 100 * layout->low, LEFT + KEY_STEPS * KEY_SQUARE, TOP + 32,
        100 * layout->high);
}

static void draw(Page *page, const void *subject) {
    const HeatMap *map = subject;
    Layout layout = {map, 1, .low = map->diagonal, .high = map->diagonal};
    for (const HeatCell *cell = map->cells; cell < map->cells + map->count; cell++) {
        layout.sizes = MAX(layout.sizes, cell->nodes / map->step);
        layout.low = fmin(layout.low, cell->value);
        layout.high = fmax(layout.high, cell->value);
    }
    layout.square = (double)SIDE / layout.sizes;
    for (int i = 0; i < map->count; i++)
        draw_cell(page, &layout, map->cells[i]);
    for (int size = 1; size <= layout.sizes; size++)
        draw_cell(page, &layout,
                  (HeatCell){size * map->step, size * map->step, map->diagonal, false});
    draw_axes(page, &layout);
    draw_key(page, &layout);
}

void heat_map_draw(Page *page, const HeatMap *map) {
    svg_figure(page,
               &(Svg){map->name, map->title, LEFT + SIDE + RIGHT, TOP + SIDE + BOTTOM, draw, map});
}
