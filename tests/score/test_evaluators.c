/* Every benchmark's scorer against its official evaluator, on the small made-up files in evaluators/.
 *
 * expected.json names the evaluator of each case. Its values came from running copies of that code's scoring functions
 * on these files, under NumPy 2 and without their final rounding. `moments` and `retrieval` have no evaluator of their
 * own, and are held to the one whose rules they follow. */
#include "eval/benchmarks/benchmarks.h"
#include "support/report.h"

#include <string.h>

#define FOLDER "tests/score/evaluators"
#define TOLERANCE 1e-7 /* VASNet's evaluator adds 1e-8 to its denominators */

TEST(every_benchmark_gives_the_figures_of_its_evaluator)
{
    kino_json cases;
    assert_ok(kino_json_read(FOLDER "/expected.json", arena, &cases, &err));
    kino_names checked = {0};
    for (const cJSON *one = cases.root->child; one; one = one->next) {
        const char *command = kino_json_text_at(one, "command");
        const cJSON *metrics = item_at(score_report(FOLDER, "%s", command), "metrics");
        for (const cJSON *wanted = item_at(one, "metrics")->child; wanted; wanted = wanted->next) {
            check_near(figure_at(metrics, wanted->string), wanted->valuedouble, TOLERANCE,
                       kino_format(arena, "%s of %s", wanted->string, command), __FILE__, __LINE__);
            kino_names_add(arena, &checked, kino_copy_text(arena, command, strcspn(command, " ")));
        }
    }
    for (const kino_benchmark *const *benchmark = kino_benchmarks; *benchmark; benchmark++)
        if (kino_names_find(&checked, (*benchmark)->name) < 0)
            fail_at(__FILE__, __LINE__, "%s has no case in expected.json", (*benchmark)->name);
}

RUN_TESTS(CASE(every_benchmark_gives_the_figures_of_its_evaluator))
