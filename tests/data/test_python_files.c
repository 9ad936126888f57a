/* Arrays as pickle, torch.save and h5py write them. python/write.py wrote the files, and shows what they hold. */
#include "support/support.h"

#include "data/features/features.h"
#include "data/formats/h5.h"
#include "data/formats/mat.h"
#include "data/formats/pickle.h"

#include <hdf5.h>

#define FOLDER "tests/data/python/"

TEST(pickled_arrays_of_any_protocol_and_order_become_lists)
{
    const char *const paths[] = {FOLDER "protocol2.pkl", FOLDER "protocol5.pkl"};
    for (size_t i = 0; i < KINO_COUNT(paths); i++) {
        kino_json json;
        assert_ok(kino_pickle_or_json_read(paths[i], arena, &json, &err));
        assert_string_equal(kino_json_text(json.root, false, arena),
                            "{\"c\":[[0,1],[2,3],[4,5]],\"fortran\":[[0,1],[2,3],[4,5]],"
                            "\"turned\":[[[0,1],[4,5]],[[2,3],[6,7]]],\"flags\":[true,false],\"empty\":[]}");
    }
}

/* That the video is [3, 2], and holds first, first + 1, ... */
static void expect(const char *stream, const char *video, float first)
{
    const kino_feature_config config = {.root = FOLDER, .streams = {&stream, 1, 1}, .lazy = true};
    const kino_features *features = kino_features_open(&config, (kino_strings){&video, 1, 1}, arena, &err);
    kino_array rows;
    assert_ok(features && kino_features_load(features, 0, arena, &rows, &err));
    assert_string_equal(kino_array_shape_text(&rows, arena), "[3, 2]");
    for (int i = 0; i < 6; i++)
        assert_near(rows.floats[i], first + (float)i, 0);
}

TEST(features_may_be_a_pt_or_pkl_file_for_each_video)
{
    expect("features", "bare", 0);
    expect("features", "keyed", 10);
    expect("features", "pickled", 20);
    expect("features/keyed.pt", "keyed", 10);
    expect("features/*.pt", "bare", 0);
}

TEST(features_may_be_one_dict_of_videos)
{
    expect("videos.pkl", "a.1", 0);
    expect("videos.pkl", "b", 10);
    expect("videos.pt", "b", 0);
}

TEST(lzf_may_follow_scaleoffset)
{
    kino_h5 *file = kino_h5_open(FOLDER "scaleoffset.h5", arena, &err);
    kino_array rows;
    assert_ok(file && kino_h5_read(file, "features", KINO_AS_FLOAT, arena, &rows, &err));
    assert_int_equal(kino_array_size(&rows), 1200);
    for (int i = 0; i < 1200; i++)
        assert_near(rows.floats[i], i % 6 / 4.0, 1e-6);
    assert_int_equal(H5Zfilter_avail(32000), 0); /* a host's HDF5 is left as it was */
}

/* In a process of its own, since HDF5 1.10 leaks as it refuses the layout. */
TEST(a_layout_of_a_later_hdf5_is_no_damage)
{
    const outcome read = run("kino inspect " FOLDER "latest.h5");
    assert_contains(read.out, H5_VERS_MAJOR >= 2 ? "problems: none" : "with libver='latest'");
}

TEST(a_matlab_matrix_may_come_from_hdf5storage)
{
    kino_mat value;
    assert_ok(kino_mat_read(FOLDER "hdf5storage.mat", (const char *[]){"rows", NULL}, arena, &value, &err));
    assert_string_equal(kino_array_shape_text(&value.array, arena), "[2, 3]");
    assert_memory_equal(value.array.doubles, ((double[]){0, 2, 4, 1, 3, 5}), sizeof(double[6]));
}

RUN_TESTS(CASE(a_matlab_matrix_may_come_from_hdf5storage), CASE(pickled_arrays_of_any_protocol_and_order_become_lists),
          CASE(features_may_be_a_pt_or_pkl_file_for_each_video), CASE(features_may_be_one_dict_of_videos),
          CASE(lzf_may_follow_scaleoffset), CASE(a_layout_of_a_later_hdf5_is_no_damage))
