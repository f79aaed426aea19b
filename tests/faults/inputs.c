#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "faults/jobs.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "support/check.h"
#include "support/pictures.h"

enum { SIDE = 16 };

pith_runtime job_runtime(Told *told) {
    return (pith_runtime){.threads = 1, .seed = 3, .monitor.user = told};
}

void told_add(Told *told, const void *bytes, size_t size) {
    told->digest = XXH3_64bits_withSeed(bytes, size, told->digest);
}

void told_add_scores(Told *told, const pith_scores *scores) {
    const double figures[] = {(double)scores->images, scores->accuracy, scores->accuracy_ci.low};
    told_add(told, figures, sizeof figures);
}

static void write_text(const char *path, const char *text) {
    assert_ok(file_write(path, text, strlen(text)));
}

/* Gives a JPEG file the EXIF orientation 6. */
static void lay_on_its_side(const char *path) {
    static const char START[] = "\xFF\xD8\xFF\xE1\0\x22"
                                "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0";
    MappedFile upright;
    NewFile file;
    assert_ok(file_map(path, &upright));
    assert_ok(file_begin(path, &file));
    fwrite(START, 1, sizeof START - 1, file.stream);
    fwrite(upright.bytes + 2, 1, upright.size - 2, file.stream);
    assert_ok(file_finish(&file, PITH_OK));
    file_unmap(&upright);
}

/* Two classes of four patients to train on, and an image of each to test on. */
static void write_data(void) {
    char table[1024] = "file,label,patient\n";
    for (int i = 0; i < 10; i++) {
        const char *label = i % 2 ? "dark" : "light";
        char name[32];
        snprintf(name, sizeof name, "%s/%s/%d.%s", i < 8 ? "train" : "test", label, i,
                 i % 3 ? "png" : "jpg");
        Image image = picture_noise((uint64_t)i, SIDE, SIDE);
        for (size_t at = 0; i % 2 && at < image_bytes(SIDE, SIDE); at++)
            image.pixels[at] /= 2;
        picture_save(scratch_path("data/%s", name), image);
        snprintf(strchr(table, '\0'), sizeof table - strlen(table), "data/%s,%s,p%d\n", name, label,
                 i);
    }
    lay_on_its_side("data/test/dark/9.jpg");
    write_text("labels.csv", table);
    write_text("truth.csv", "file,x,y,radius\n8.png,5,6,3\n");
}

void jobs_make_inputs(void) {
    const VitShape shape = {
        .patch = 4, .width = 16, .depth = 2, .heads = 1, .hidden = 16, .norm_epsilon = 1e-6F};
    Model model;
    assert_ok(model_from_shape(&shape, SIDE, SIDE, 1, &model));
    assert_ok(model_save(&model, "checkpoint"));
    model_free(&model);
    write_data();
    write_text("edges.csv", "a,b\na,c\nb,c\na,d\nb,e\nc,f\n");
    write_text("series.csv", "a,b,c,d\n1,2,0,4\n2,4,1,1\n3,5,0,3\n5,9,2,2\n4,7,7,0\n0,1,3,3\n");
    jobs_train_models();
}
