/* What every test includes: cmocka, an arena and a scratch folder per test, and a way to run our programs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/files.h"

/* Fresh for each TEST. */
extern kino_arena *arena;
extern kino_error err;

int test_setup(void **state);
int test_teardown(void **state);
#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, test_setup, test_teardown)
#define RUN_TESTS(...)                                                   \
    int main(void)                                                       \
    {                                                                    \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                 \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL); \
    }

/* Skips a test that this machine cannot run, whatever is installed: for its processor, its rights, or the lack of CUDA.
 * scripts/run-tests counts any other skip as a failure under NO_SKIPS=1. */
#define skip_on_this_machine() (print_message("not for this machine\n"), skip())

/* A path in the test's scratch folder, which is removed afterwards. */
const char *scratch_path(const char *name);
/* Writes a file there, making its folders, and returns its path. */
const char *scratch_bytes(const char *name, const void *bytes, size_t size);
const char *scratch_file(const char *name, const char *text);
/* A path under ../shared (or $KINO_SHARED). Skips the test where that folder is absent. */
const char *shared_path(const char *name);
const char *file_text(const char *path);

typedef struct {
    int status;
    const char *out, *err;
} outcome;

/* Runs a shell command with the build folder first on the PATH: run("kino score %s", ...). */
outcome run(const char *format, ...) KINO_PRINTF(1);

_Noreturn void fail_at(const char *file, int line, const char *format, ...) KINO_PRINTF(3);
void check_near(double got, double expected, double tolerance, const char *what, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

#define assert_near(got, expected, tolerance) check_near(got, expected, tolerance, #got, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
/* For calls that take &err. */
#define assert_ok(call) ((call) ? (void)0 : fail_at(__FILE__, __LINE__, "%s: %s", #call, err.message))
#define assert_fails(call, part) \
    ((call) ? fail_at(__FILE__, __LINE__, "%s did not fail", #call) : assert_contains(err.message, part))
