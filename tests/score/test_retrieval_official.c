/* The real FIVR, CC_WEB_VIDEO and EVVE annotations against the values of the official evaluators. */
#include "data/formats/pickle.h"
#include "support/report.h"

#define TOLERANCE 1e-12
#define FIVR_RESULT "predictions/fivr_5k_length.json.gz"
#define CC_WEB_RESULT "predictions/cc_web_video_length.json.gz"
#define EVVE_RESULT "predictions/evve_simulated.json.gz"
#define AVAILABLE "--available predictions/fivr_5k_ids.txt"

static const char *folder(void) { return shared_path("data/retrieval"); }

static const cJSON *document(const char *name)
{
    kino_json json;
    assert_ok(kino_pickle_or_json_read(kino_join_path(arena, folder(), name), arena, &json, &err));
    return json.root;
}

static const cJSON *expected(const char *result) { return kino_json_find(document("expected.json"), result); }

static const char *const tasks[] = {"DSVR", "CSVR", "ISVR", "DAVR"};

/* FIVR-5K's database has four more of FIVR-200K's queries, so without --subset or --published they are misses. */
TEST(fivr_with_the_official_labels)
{
    const char *const truths[] = {"fivr/annotation.json.gz --published", "fivr --published", "fivr --subset 5k"};
    const cJSON *official = item_at(expected(FIVR_RESULT), "official");
    for (size_t i = 0; i < KINO_COUNT(truths); i++) {
        const cJSON *report =
            score_report(folder(), "fivr --truth %s --pred " FIVR_RESULT " " AVAILABLE " --per-query", truths[i]);
        assert_true(figure_at(report, "coverage/partial"));
        for (size_t t = 0; t < KINO_COUNT(tasks); t++) {
            const cJSON *wanted = item_at(official, tasks[t]), *curve = item_at(item_at(report, "curves"), tasks[t]);
            assert_near(figure_at(item_at(report, "metrics"), tasks[t]), figure_at(wanted, "mAP"), TOLERANCE);
            int queries = 0;
            for (const cJSON *unit = item_at(report, "per_unit")->child; unit; unit = unit->next)
                queries += cJSON_IsNumber(item_at(unit, tasks[t]));
            assert_int_equal(queries, figure_at(wanted, "queries"));
            for (int step = 0; step <= 20; step++)
                assert_near(figure_at(curve, kino_format(arena, "precision/%d", step)),
                            figure_at(wanted, kino_format(arena, "pr_curve/%d", step)), TOLERANCE);
        }
    }
}

TEST(fivr_with_the_labels_of_dns)
{
    const char *const cases[][2] = {
        {"dns", "fivr/fivr.pickle --subset 5k " AVAILABLE},
        {"dns_all_available", "fivr/fivr.pickle --subset 5K"},
        {"dns_all_available", "fivr/fivr_pickle_annotation.json --truth fivr/fivr_5k.json"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        const cJSON *metrics =
            item_at(score_report(folder(), "fivr --truth %s --pred " FIVR_RESULT, cases[i][1]), "metrics");
        for (size_t t = 0; t < 3; t++)
            assert_near(figure_at(metrics, tasks[t]), figure_at(item_at(expected(FIVR_RESULT), cases[i][0]), tasks[t]),
                        TOLERANCE);
        assert_true(cJSON_IsNull(item_at(metrics, "DAVR")));
    }
}

TEST(cc_web_video_in_every_layout)
{
    const char *const truths[] = {"cc_web_video.pickle", "cc_web_video.json.gz", "cc_web_video_dml.pickle",
                                  "GT --truth cc_web_video/cc_web_video.pickle", ""};
    const cJSON *wanted = expected(CC_WEB_RESULT);
    for (size_t i = 0; i < KINO_COUNT(truths); i++) {
        const cJSON *report =
            score_report(folder(), "cc-web-video --truth cc_web_video/%s --pred " CC_WEB_RESULT, truths[i]);
        assert_near(figure_at(report, "metrics/cc_web"), figure_at(wanted, "mAP"), TOLERANCE);
        assert_near(figure_at(report, "metrics/cc_web*"), figure_at(wanted, "mAP_star"), TOLERANCE);
        assert_near(figure_at(report, "metrics/cc_web_c"), figure_at(wanted, "mAP_c"), TOLERANCE);
        assert_near(figure_at(report, "metrics/cc_web_c*"), figure_at(wanted, "mAP_c_star"), TOLERANCE);
    }
}

static void check_events(const cJSON *report, const cJSON *wanted, double tolerance)
{
    assert_int_equal(cJSON_GetArraySize(item_at(report, "per_class")), 13);
    for (const cJSON *event = wanted->child; event; event = event->next)
        assert_near(figure_at(report, kino_format(arena, "per_class/%s/mAP", event->string)), event->valuedouble,
                    tolerance);
}

TEST(evve_overall_and_per_event)
{
    const cJSON *wanted = expected(EVVE_RESULT);
    const char *command = "evve --pred " EVVE_RESULT " --per-class --truth";
    const cJSON *published = score_report(folder(), "%s evve/evve.pickle --published", command);
    assert_near(figure_at(published, "metrics/mAP"), figure_at(wanted, "mAP"), TOLERANCE);
    assert_near(figure_at(published, "coverage/scored"), figure_at(wanted, "queries"), 0);
    check_events(published, item_at(wanted, "per_event_printed"), 0.5e-4); /* printed to four decimals */
    check_events(score_report(folder(), "%s evve/evve.json missing=skip", command),
                 item_at(wanted, "per_event_over_scored_queries"), TOLERANCE);
    const cJSON *plain = score_report(folder(), "evve --pred " EVVE_RESULT " --truth evve");
    assert_near(figure_at(plain, "metrics/mAP"), figure_at(wanted, "mAP") * 110 / 620, TOLERANCE);
    for (const cJSON *event = item_at(wanted, "per_event_over_scored_queries")->child; event; event = event->next) {
        const char *name = kino_format(arena, "metrics/mAP-%s", event->string);
        assert_near(figure_at(plain, name), figure_at(item_at(wanted, "per_event_printed"), event->string), 0.5e-4);
        assert_near(figure_at(plain, kino_format(arena, "%s-scored", name)), event->valuedouble, TOLERANCE);
    }
}

TEST(a_real_pickle_with_numpy_scalars_equals_its_json)
{
    assert_true(cJSON_Compare(document("vcdb/vcdb.pickle"), document("vcdb/vcdb.json.gz"), true));
}

RUN_TESTS(CASE(fivr_with_the_official_labels), CASE(fivr_with_the_labels_of_dns), CASE(cc_web_video_in_every_layout),
          CASE(evve_overall_and_per_event), CASE(a_real_pickle_with_numpy_scalars_equals_its_json))
