/* scripts/bundle, on the programs alone. */
#include "support/support.h"

#include <string.h>

static outcome bundle(const char *folder, const char *provided)
{
    if (run("command -v patchelf").status)
        skip();
    const char *build = scratch_path("build");
    return run("mkdir -p %s && cp %s/replay %s && scripts/bundle %s '%s' %s", build, BUILD_FOLDER, build, build,
               scratch_path(folder), provided);
}

TEST(a_moved_bundle_runs_on_its_own_libraries)
{
    assert_int_equal(bundle("made", "HDF5,matio openblas icu").status, 0);
    const char *moved = scratch_path("moved away");
    assert_int_equal(
        run("mv %s '%s' && '%s/replay' tests/cases/vasnet.safetensors", scratch_path("made"), moved, moved).status, 0);
    assert_contains(run("ldd '%s/replay' | grep libcjson", moved).out, moved);
    assert_int_equal(run("test -d '%s/kino-configs/' && test ! -L '%s/configs/configs'", moved, moved).status, 0);
    const char *libraries = run("ls '%s/lib'", moved).out;
    const char *left_out[] = {"hdf5", "openblas", "libgfortran", "libc.so", "libm.so"};
    for (size_t i = 0; i < KINO_COUNT(left_out); i++)
        assert_null(strstr(libraries, left_out[i]));
}

TEST(a_folder_of_other_files_is_left_alone)
{
    const char *notes = scratch_file("mine/notes.txt", "keep");
    assert_contains(bundle("mine", "").err, "holds other files than a bundle");
    assert_string_equal(file_text(notes), "keep");
}

RUN_TESTS(CASE(a_moved_bundle_runs_on_its_own_libraries), CASE(a_folder_of_other_files_is_left_alone))
