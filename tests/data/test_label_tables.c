#include <stdio.h>
#include <string.h>

#include "data/dataset.h"
#include "support/check.h"
#include "support/pictures.h"

static NoticeLog notices;
static Dataset dataset;

#define assert_noticed(words) assert_non_null(strstr(notices.text, words))

static int make_images(void **state) {
    static const char *const NAMES[] = {"007.png",     "1.png",         "10.png",   "22_ab_R.png",
                                        "23_ab_L.png", "231_cd_L.JPG",  "a/x.png",  "b/x.png",
                                        "b/only.png",  "twin.png",      "twin.jpg", "p/7/1.png",
                                        "p/8/2.png",   "cafe\u0301.png"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        picture_save(scratch_path("scans/%s", NAMES[i]), picture_noise(i, 3, 3));
    return 0;
}

/* Without splitting anything off. */
static pith_status open_table(const char *text, pith_data_options reading) {
    dataset_close(&dataset);
    DatasetOptions options = {.path = scratch_path("tables/labels.csv"),
                              .val.fraction = {true, 0},
                              .monitor = notice_log_start(&notices),
                              .reading = reading};
    options.reading.images = reading.images ? reading.images : scratch_path("scans");
    bytes_save(options.path, text, strlen(text));
    return dataset_open(&options, &dataset);
}

#define OPEN(text, ...) open_table(text, (pith_data_options){__VA_ARGS__})

static const Sample *assert_labelled(Part part, const char *file, const char *label) {
    const Samples samples = dataset.parts[part];
    for (const Sample *sample = samples.items; sample < samples.items + samples.count; sample++)
        if (strcmp(sample->path, scratch_path("scans/%s", file)) == 0) {
            assert_string_equal(dataset.class_names[sample->label], label);
            return sample;
        }
    fail_msg("%s is not there", file);
    return NULL;
}

static void files_are_found_by_path_name_or_start(void **state) {
    assert_ok(
        OPEN("Image,Class\n007,10\n23,2\na\\x.png,2\nC:\\data\\b\\x.png,=1\nONLY,10\n231,2\n", 0));
    assert_int_equal(dataset.classes, 3);
    assert_string_equal(dataset.class_names[0], "2");
    assert_labelled(PART_TRAIN, "007.png", "10");
    assert_labelled(PART_TRAIN, "23_ab_L.png", "2");
    assert_labelled(PART_TRAIN, "a/x.png", "2");
    assert_labelled(PART_TRAIN, "b/x.png", "=1");
    assert_labelled(PART_TRAIN, "b/only.png", "10");
    assert_labelled(PART_TRAIN, "231_cd_L.JPG", "2");
    assert_null(dataset.grouped_by);
    assert_ok(OPEN("1.png,cat\n10.png,dog\n", 0)); /* no header */
    assert_labelled(PART_TRAIN, "1.png", "cat");
}

static void no_row_gets_another_image(void **state) {
    assert_fails(OPEN("file,label\n007,a\nx.png,b\n", 0), PITH_BAD_INPUT,
                 "line 3: 'x.png' could mean");
    assert_fails(OPEN("file,label\n007,a\ntwin,b\n", 0), PITH_BAD_INPUT, "twin.jpg or");
    assert_fails(OPEN("file,label\n007,a\na/only.png,b\n00,b\n", 0), PITH_BAD_INPUT,
                 "2 of its 3 files");
    assert_noticed("line 3: no image 'a/only.png'");
    assert_noticed("line 4: no image '00'");
    assert_fails(OPEN("file,label\nq,a\n", 0), PITH_BAD_INPUT, "--images");
    assert_fails(OPEN("file,label\n007,a\n10,b, probably\n", 0), PITH_BAD_INPUT,
                 "line 3 has 3 cells");
}

static void typed_labels_are_tidied_with_a_notice(void **state) {
    assert_ok(OPEN("file,label\n007,benign\n10,Benign \n22,benign\n23,N/A\n231,B\nonly,b\n", 0));
    assert_int_equal(dataset.classes, 3);
    assert_labelled(PART_TRAIN, "10.png", "benign");
    assert_noticed("without a label: 1, such as line 5");
    assert_noticed("'Benign' for 'benign'");
}

static void two_spellings_of_a_number_are_refused(void **state) {
    static const char LABELS[] = "file,label\n007,0\n10,1\n22,0.0\n";
    assert_fails(OPEN(LABELS, 0), PITH_BAD_INPUT, "label '0' and line 4 has '0.0'");
    assert_ok(OPEN(LABELS, .label_map = "0,0.0=a;1=b"));
    assert_fails(OPEN("file,label,patient\n007,a,001\n10,b,1\n", 0), PITH_BAD_INPUT,
                 "group '001' and line 3 has '1'");
    assert_ok(OPEN("file,label,patient\n007,01,90071992547409920\n10,2,90071992547409921\n", 0));
    assert_labelled(PART_TRAIN, "007.png", "01");
}

static void accents_match_however_they_are_stored(void **state) {
    assert_ok(
        OPEN("file,label\ncaf\u00E9.png,b\u00E9nin\n007,be\u0301nin\n10,B\u00C9NIN.\n22,x\n", 0));
    assert_int_equal(dataset.classes, 2);
    assert_labelled(PART_TRAIN, "cafe\u0301.png", "b\u00E9nin");
}

static void columns_are_asked_for_by_name(void **state) {
    static const char TABLE[] = "scan,reader 1,reader 2,site\n007,a,b,x\n10,b,a,y\n";
    assert_fails(OPEN(TABLE, 0), PITH_BAD_INPUT, "--file-column");
    assert_fails(OPEN(TABLE, .file_column = "scan"), PITH_BAD_INPUT, "--label-column");
    assert_ok(
        OPEN(TABLE, .file_column = "scan", .label_column = "Reader 2", .group_column = "site"));
    assert_string_equal(assert_labelled(PART_TRAIN, "007.png", "b")->group, "x");
    assert_fails(OPEN("file,label,patient\n007,a,1\n10,b,\n", 0), PITH_BAD_INPUT,
                 "line 3 has no 'patient'");
}

static const char GRADES[] = "Patient ID;Patient age;File Name;ACR;Bi-Rads\r\n"
                             "removed;removed;22;4;1\r\nremoved;removed;23;4;4a\r\n"
                             "removed;removed;231;2;5\r\n";

static void grades_become_classes_and_names_give_patients(void **state) {
    assert_fails(OPEN(GRADES, 0), PITH_BAD_INPUT, "gives 'removed' for every image");
    assert_ok(OPEN(GRADES, .group_column = "none"));
    assert_ok(
        OPEN(GRADES, .group_pattern = "^\\d+_(\\w+?)_", .label_map = "1=normal; 4A, 5 = ill;"));
    assert_string_equal(assert_labelled(PART_TRAIN, "22_ab_R.png", "normal")->group, "ab");
    assert_string_equal(assert_labelled(PART_TRAIN, "231_cd_L.JPG", "ill")->group, "cd");
    assert_non_null(strstr(dataset.grouped_by, "pattern"));
    assert_ok(OPEN(GRADES, .group_column = "none", .label_map = "1=a;4a=b;5="));
    assert_int_equal(dataset.parts[PART_TRAIN].count, 2);
    assert_ok(OPEN("file,label\np/7/1,a\np/8/2,b\n", .group_pattern = "([^/]+)/[^/]+$"));
    assert_string_equal(assert_labelled(PART_TRAIN, "p/8/2.png", "b")->group, "8");
}

static void maps_and_patterns_that_do_not_fit_are_errors(void **state) {
    static const char *const MAPS[][2] = {
        {"1=a;5=b", "does not mention '4a'"}, {"1=a;1=b", "twice"}, {"1:a", "cannot read"}};
    for (int i = 0; i < 3; i++)
        assert_fails(OPEN(GRADES, .label_map = MAPS[i][0]), PITH_BAD_OPTION, MAPS[i][1]);
    assert_fails(OPEN(GRADES, .group_pattern = "(ab"), PITH_BAD_OPTION, "parenthesis");
    assert_fails(OPEN(GRADES, .group_pattern = "_(ab)_"), PITH_BAD_OPTION,
                 "nothing in '231_cd_L.JPG'");
}

static void a_split_column_is_kept_and_its_leaks_are_named(void **state) {
    assert_ok(OPEN("file,label,patient,split\n007,a,P1,train\n10,b,P2,Train\n22,b,p1,TEST\n", 0));
    assert_labelled(PART_TEST, "22_ab_R.png", "b");
    assert_noticed("leak: group 'P1' has training image");
    assert_fails(OPEN("file,label,split\n007,a,train\n10,b,later\n", 0), PITH_BAD_INPUT, "'later'");
}

static int close_dataset(void **state) {
    dataset_close(&dataset);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_found_by_path_name_or_start),
        cmocka_unit_test(no_row_gets_another_image),
        cmocka_unit_test(typed_labels_are_tidied_with_a_notice),
        cmocka_unit_test(two_spellings_of_a_number_are_refused),
        cmocka_unit_test(accents_match_however_they_are_stored),
        cmocka_unit_test(columns_are_asked_for_by_name),
        cmocka_unit_test(grades_become_classes_and_names_give_patients),
        cmocka_unit_test(maps_and_patterns_that_do_not_fit_are_errors),
        cmocka_unit_test(a_split_column_is_kept_and_its_leaks_are_named),
    };
    return cmocka_run_group_tests(tests, make_images, close_dataset);
}
