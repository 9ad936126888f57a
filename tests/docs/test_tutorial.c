#include "extract/clips.h"
#include "support/pages.h"

/* What is worth keeping is the moving pattern among the still ones. The Hub's cache holds a small ResNet. */
TEST(the_tutorial_leads_to_a_prediction)
{
    const char *const still = "smptebars", *const action = "testsrc2";
    const struct {
        const char *name;
        int place;
    } videos[] = {
        {"videos/hike", 1}, {"videos/regatta", 4}, {"videos/market", 6}, {"videos/concert", 2}, {"holiday", 5}};
    for (size_t v = 0; v < KINO_COUNT(videos); v++) {
        const char *patterns = "";
        for (int place = 0; place < 7; place++)
            patterns = kino_format(arena, "%s %s", patterns, place == videos[v].place ? action : still);
        clip(kino_format(arena, "%s.mp4", videos[v].name), patterns + 1);
    }
    cache_model("timm", "resnet50.tv_in1k", tiny_resnet());

    const outcome done =
        run_page("docs/tutorial.md",
                 (const char *[]){"own-data data.root=mine", "own-data data.root=mine model.hidden=32", NULL});
    assert_contains(done.out, "4 added, 0 already there, 0 failed");
    assert_contains(done.out, "video: holiday");
    assert_contains(done.out, "query: holiday");
    const cJSON *answer = json_of(
        run("cd %s && HF_HUB_OFFLINE=1 HF_HOME=hub kino predict runs/mine holiday.mp4 --json", scratch_path("")));
    assert_near(figure_at(answer, "answers/0/summary/0/start"), 10, 0.51);
    assert_near(figure_at(answer, "answers/0/summary/0/end"), 12, 0.51);
}

RUN_TESTS(CASE(the_tutorial_leads_to_a_prediction))
