#include "base/random.h"
#include "model/resample.h"
#include "support/check.h"

/* One axis shrinks and one grows. The expected values are PyTorch's. */
static void both_bicubics_agree_with_pytorch(void **state) {
    static const double expected[2][6] = {
        {3.455919, 2.433594, 1.411268, 0.930135, 0.689453, 0.448771},
        {2.147621, 2.075016, 2.002411, 1.291392, 1.865610, 2.439828}};
    float from[10], to[6];
    for (int i = 0; i < 10; i++)
        from[i] = (float)(i * i % 7);
    for (int antialiased = 0; antialiased < 2; antialiased++) {
        assert_ok(grid_resample((Grid){5, 2, from}, (Grid){2, 3, to}, 1, antialiased));
        for (int i = 0; i < 6; i++)
            assert_near(to[i], expected[antialiased][i], 1e-5);
    }
}

static void constant_channels_stay_so_at_any_size(void **state) {
    enum { SIDE = 20, CHANNELS = 3 };
    static float from[SIDE * SIDE * CHANNELS], to[SIDE * SIDE * CHANNELS];
    for (int i = 0; i < SIDE * SIDE * CHANNELS; i++)
        from[i] = (float)(1 + i % CHANNELS);
    Random random = random_stream(3, "sizes", 0, 0);
    for (int trial = 0; trial < 300; trial++) {
        int sides[4];
        for (int i = 0; i < 4; i++)
            sides[i] = 1 + (int)random_below(&random, SIDE);
        assert_ok(grid_resample((Grid){sides[0], sides[1], from}, (Grid){sides[2], sides[3], to},
                                CHANNELS, trial % 2));
        for (int i = 0; i < sides[2] * sides[3] * CHANNELS; i++)
            assert_near(to[i], 1 + i % CHANNELS, 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_bicubics_agree_with_pytorch),
        cmocka_unit_test(constant_channels_stay_so_at_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
