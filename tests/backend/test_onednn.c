/* oneDNN must read our panels as we lay them out. Where it has no fast kernel for them it uses its
 * own slow reference, so this small product checks the layout on any CPU. */
#include "backend/cpu/onednn.h"
#include "base/random.h"
#include "support/check.h"

enum { ROWS = 7, DEPTH = 21, COLUMNS = 70, PANEL = 64, STEPS = 32, SKIPPED = 77 };

static void panels_are_one_of_its_layouts(void **state) {
    static float a[ROWS][DEPTH], panels[2][STEPS][PANEL], sums[ROWS][COLUMNS];
    Random random = random_stream(1, "test", 0, 0);
    for (int k = 0; k < DEPTH; k++) {
        for (int i = 0; i < ROWS; i++)
            a[i][k] = (float)random_normal(&random);
        for (int j = 0; j < COLUMNS; j++)
            panels[j / PANEL][k][j % PANEL] = (float)random_normal(&random);
    }
    OnednnShape shape = {TYPE_F32, ROWS, DEPTH, COLUMNS};
    assert_true(onednn_multiply(*state, 0, shape, a, panels, sums[0]));
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) {
            double sum = 0;
            for (int k = 0; k < DEPTH; k++)
                sum += a[i][k] * panels[j / PANEL][k][j % PANEL];
            assert_near(sums[i][j], sum, 1e-4);
        }
}

int main(void) {
    Onednn *onednn = onednn_open(1, true);
    if (!onednn)
        return SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(panels_are_one_of_its_layouts, onednn),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    onednn_close(onednn);
    return failures;
}
