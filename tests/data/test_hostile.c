/* Files from strangers, given to the command under caps on its memory and time. */
#include "support/mat_files.h"
#include "support/support.h"

#include "base/crash.h"
#include "data/formats/h5_call.h"
#include "data/formats/mat.h"
#include "data/formats/npy.h"
#include "data/formats/yaml.h"

#include <hdf5.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__ /* which reserves terabytes of addresses */
#define CAPS "ulimit -t 10"
#else
#define CAPS "ulimit -t 5; ulimit -v 400000"
#endif

/* In the scratch folder. Gives all that it printed. */
static const char *kino(const char *arguments, int status)
{
    const outcome result = run("cd %s; " CAPS "; OMP_NUM_THREADS=1 kino %s 2>&1", scratch_path(""), arguments);
    if (result.status != status)
        fail_at(__FILE__, __LINE__, "kino %s: status %d\n%s", arguments, result.status, result.out);
    return result.out;
}

static const char *repeated(const char *text, int times)
{
    kino_text all;
    kino_text_open(&all);
    while (times--)
        fputs(text, all.stream);
    return kino_text_close(&all, arena);
}

TEST(a_gzip_bomb_is_refused_whole_or_streamed)
{
    run("cd %s; yes '' | head -c 8M | gzip >part; for i in $(seq 256); do cat part; done >a.jsonl.gz",
        scratch_path(""));
    scratch_file("b.jsonl", "{\"qid\": 1, \"vid\": \"a\", \"duration\": 9, \"relevant_windows\": [[0, 2]], "
                            "\"pred_relevant_windows\": []}");
    assert_contains(kino("score tacos --truth a.jsonl.gz --pred b.jsonl", 1), "250 times the stored size");
    assert_contains(kino("score tacos --truth b.jsonl --pred a.jsonl.gz", 1), "250 times the stored size");
}

TEST(a_zip_entry_cannot_claim_much_or_name_a_path)
{
    const kino_named_array named = {"../escaped", {2, {1, 2}, .floats = (float[]){1, 2}}};
    kino_bytes file;
    assert_ok(kino_make_folder(scratch_path("in"), &err) && kino_npz_write(scratch_path("in/a.npz"), &named, 1, &err) &&
              kino_read_file(scratch_path("in/a.npz"), arena, &file, &err));
    kino("pack in -o in/out.h5", 0);
    assert_string_equal(run("find %s -name 'escaped*'", scratch_path("")).out, "");

    enum { SIZE_IN_DIRECTORY = 24 };
    memcpy((char *)memmem(file.data, file.size, "PK\1\2", 4) + SIZE_IN_DIRECTORY, &(uint32_t){1000 << 20}, 4);
    scratch_bytes("bomb.npz", file.data, file.size);
    assert_contains(kino("inspect bomb.npz", 1), "250 times the stored size");
}

static void add_unwritten(hid_t file, const char *key, hsize_t rows, hsize_t chunk_rows)
{
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const hid_t space = H5Screate_simple(2, (hsize_t[]){rows, 1024}, (hsize_t[]){H5S_UNLIMITED, 1024});
    H5Pset_chunk(creation, 2, (hsize_t[]){chunk_rows, 1024});
    H5Dclose(H5Dcreate2(file, key, H5T_IEEE_F32LE, space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

TEST(hdf5_shapes_and_chunks_need_bytes_behind_them)
{
    const hsize_t rows[][2] = {{1 << 19, 16}, {16, 1 << 19}};
    for (size_t i = 0; i < KINO_COUNT(rows); i++) {
        const hid_t file = H5Fcreate(scratch_path("a.h5"), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
        add_unwritten(file, "video", rows[i][0], rows[i][1]);
        H5Fclose(file);
        assert_contains(kino("inspect a.h5 --all", 1), "0 bytes unfold into 2048 MiB");
    }
}

TEST(hdf5_loads_no_plug_in_and_follows_no_virtual_dataset)
{
    const kino_named_array set = {"x", {1, {1}, .floats = (float[]){3}}};
    assert_ok(kino_h5_write(scratch_path("other.h5"), &set, 1, &err));
    const hid_t file = H5Fcreate(scratch_path("a.h5"), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE), space = H5Screate_simple(1, (hsize_t[]){1}, NULL);
    H5Pset_virtual(creation, space, scratch_path("other.h5"), "x", space);
    H5Dclose(H5Dcreate2(file, "video", H5T_IEEE_F32LE, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Fclose(file);
    assert_contains(kino("inspect a.h5", 1), "its values lie in other files");

    unsigned loadable;
    START_CALL(call);
    H5PLget_loading_state(&loadable);
    assert_int_equal(loadable, 0);
}

static void add_link_outside(hid_t file)
{
    H5Lcreate_external(scratch_path("other.h5"), "/x", file, "y", H5P_DEFAULT, H5P_DEFAULT);
}

static void add_storage_outside(hid_t file)
{
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_external(creation, scratch_path("raw"), 0, H5F_UNLIMITED);
    H5Dclose(H5Dcreate2(file, "y", H5T_STD_U8LE, H5Screate_simple(1, (hsize_t[]){4}, NULL), H5P_DEFAULT, creation,
                        H5P_DEFAULT));
}

static void add_cell_that_holds_itself(hid_t file)
{
    hobj_ref_t itself;
    const hid_t cell =
        H5Dcreate2(file, "y", H5T_STD_REF_OBJ, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Rcreate(&itself, file, "y", H5R_OBJECT, -1);
    H5Dwrite(cell, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, &itself);
    H5Dclose(cell);
}

TEST(matio_is_given_nothing_that_leads_outside_or_in_a_circle)
{
    const struct {
        void (*add)(hid_t file);
        const char *message;
    } cases[] = {{add_link_outside, "a.mat: y: a link into another file"},
                 {add_storage_outside, "a.mat: its values lie in other files"},
                 {add_cell_that_holds_itself, "64 levels"}};
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        const char *path = scratch_mat("a.mat", MAT_FT_MAT73, mat_matrix("x", 1, 1, (double[]){1}));
        const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
        cases[i].add(file);
        H5Fclose(file);
        assert_fails(kino_mat_read(path, (const char *[]){"y", NULL}, arena, &(kino_mat){0}, &err), cases[i].message);
    }
}

static void crash(kino_arena *reading __attribute__((unused))) { raise(SIGBUS); }

static void crash_afterwards(kino_arena *reading)
{
    kino_arena_free(reading);
    raise(SIGBUS);
}

static void loop(kino_arena *reading)
{
    kino_limit_reading(1, reading);
    for (const clock_t start = clock(); clock() - start < 5 * CLOCKS_PER_SEC;)
        continue;
}

static int status_of(void (*library)(kino_arena *reading))
{
    const char *errors = scratch_path("errors");
    int status;
    if (!fork()) {
        KINO_SCOPED_ARENA(reading);
        assert_non_null(freopen(errors, "w", stderr));
        signal(SIGBUS, SIG_DFL);
        kino_explain_crashes();
        kino_blame_crashes_on("a.h5", &reading);
        library(&reading);
        _exit(0);
    }
    wait(&status);
    return status;
}

TEST(a_crash_is_blamed_on_a_file_only_while_a_library_reads_it)
{
    int status = status_of(crash);
    assert_int_equal(WEXITSTATUS(status), 1);
    assert_contains(file_text(scratch_path("errors")), "kino: a.h5: the file is damaged");
    status = status_of(loop);
    assert_int_equal(WEXITSTATUS(status), 1);
    assert_contains(file_text(scratch_path("errors")), "go round in circles");
    status = status_of(crash_afterwards);
    assert_int_equal(WTERMSIG(status), SIGBUS);
}

TEST(inspect_calls_a_damaged_matlab_file_so)
{
    const char *path = scratch_mat("a.mat", MAT_FT_MAT5, mat_matrix("user_score", 2, 1, (double[]){1, 0}));
    run("truncate -s -4 %s", path);
    assert_contains(kino("inspect a.mat", 1), "damaged");
}

TEST(yaml_is_limited_with_its_aliases_unfolded)
{
    const char *wide = "a0: &a0 [x]\n", *deep = wide;
    for (int i = 1; i < 40; i++) {
        wide = kino_format(arena, "%sa%d: &a%d {l: *a%d, r: *a%d}\n", wide, i, i, i - 1, i - 1);
        deep = kino_format(arena, "%sa%d: &a%d [*a%d]\n", deep, i, i, i - 1);
    }
    scratch_file("wide.yaml", wide);
    assert_contains(kino("sweep wide.yaml -o out", 1), "aliases repeat more than the limit");
    scratch_file("deep.yaml", deep);
    assert_contains(kino("train deep.yaml -o out", 1), "nested deeper than 32 levels");
    scratch_file("key.yaml", kino_format(arena, "? %s\n: [%s]", repeated("k", 100000), repeated("x,", 1000)));
    assert_contains(kino("train key.yaml -o out", 1), "unfolds into more than the limit");
    scratch_file("bases.yaml", "base: empty.yaml\nBase: empty.yaml\n");
    scratch_file("empty.yaml", "{}");
    assert_contains(kino("train bases.yaml -o out", 1), "line 2: base: must name one file");
}

TEST(a_yaml_merge_gives_what_a_map_lacks)
{
    kino_yaml root;
    const char *path = scratch_file("a.yaml", "- &a {x: 1, y: 2}\n- &b {y: 3, z: 4}\n- {<<: [*a, *b], x: 0}\n");
    assert_ok(kino_yaml_read(path, arena, &root, &err));
    const kino_yaml *merged = &root.children.items[2];
    const char *members = "";
    for (size_t i = 0; i < merged->children.count; i++)
        members = kino_format(arena, "%s%s%s", members, merged->children.items[i].key, merged->children.items[i].text);
    assert_string_equal(members, "x0y2z4");
}

TEST(a_video_has_no_more_actions_than_can_be_matched)
{
    scratch_file("t.csv", kino_format(arena, "video,f-init,f-end\n%s", repeated("a,0,1\n", 10001)));
    scratch_file("p.csv", "video,f-init,f-end,score\na,0,1,1\n");
    assert_contains(kino("score thumos-proposals --truth t.csv --pred p.csv", 1), "the limit of 10000 actions");
}

TEST(deep_json_is_refused)
{
    scratch_file("a.json", repeated("[", 1000000));
    assert_contains(kino("inspect a.json", 1), "a.json: line 1, column 1001");
}

TEST(a_stored_table_names_no_run_outside_its_folder)
{
    run("cp -r tests/fuzz/samples/index/. %s", scratch_path(""));
    run("sed -i 's|\"folder\": \"\", \"result\": \"\"|\"folder\": \"../run\", \"result\": \"table.json\"|' %s",
        scratch_path("sweep/table.json"));
    assert_contains(kino("report sweep", 1), "../run lies outside the sweep's folder");
    assert_false(kino_exists(scratch_path("run/report.html")));
}

TEST(an_id_is_looked_up_and_never_made_a_path)
{
    run("cp -r tests/fuzz/samples/tables/. %s; cd %s; mv f/a.npy .", scratch_path(""), scratch_path(""));
    const char *ids[] = {"../a", scratch_path("a")};
    for (size_t i = 0; i < KINO_COUNT(ids); i++) {
        scratch_file("summaries.csv", kino_format(arena, "video,split,keep\n%s,train,0 1\nb,test,0 1\n", ids[i]));
        assert_contains(kino("train summarization.yaml -o out", 1), "a is missing");
    }
}

TEST(ids_send_no_codes_to_a_terminal)
{
    const char *row =
        "{\"qid\": \"%s\\u001b]0;x\\u0007\\u009b\", \"vid\": \"\\u001b[2J\", \"relevant_windows\": [[0, 1]], "
        "\"pred_relevant_windows\": []}\n";
    const char *a = kino_format(arena, row, "a"), *b = kino_format(arena, row, "b");
    scratch_file("a.jsonl", a);
    scratch_file("both.jsonl", kino_format(arena, "%s%s", a, b));
    scratch_file("twice.jsonl", repeated(a, 2));
    const char *outputs[] = {kino("score tacos --truth both.jsonl --pred a.jsonl --per-query", 0),
                             kino("score tacos --truth twice.jsonl --pred a.jsonl", 1), kino("inspect a.jsonl", 0)};
    for (size_t i = 0; i < KINO_COUNT(outputs); i++) {
        assert_contains(outputs[i], "\uFFFD");
        assert_null(strpbrk(outputs[i], "\033\a\x9B"));
    }
}

RUN_TESTS(CASE(a_gzip_bomb_is_refused_whole_or_streamed), CASE(a_zip_entry_cannot_claim_much_or_name_a_path),
          CASE(hdf5_shapes_and_chunks_need_bytes_behind_them),
          CASE(hdf5_loads_no_plug_in_and_follows_no_virtual_dataset),
          CASE(matio_is_given_nothing_that_leads_outside_or_in_a_circle),
          CASE(a_crash_is_blamed_on_a_file_only_while_a_library_reads_it), CASE(inspect_calls_a_damaged_matlab_file_so),
          CASE(yaml_is_limited_with_its_aliases_unfolded), CASE(a_yaml_merge_gives_what_a_map_lacks),
          CASE(a_video_has_no_more_actions_than_can_be_matched), CASE(deep_json_is_refused),
          CASE(a_stored_table_names_no_run_outside_its_folder), CASE(an_id_is_looked_up_and_never_made_a_path),
          CASE(ids_send_no_codes_to_a_terminal))
