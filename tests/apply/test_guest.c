/* Kino inside another program: commands as functions, lent files, interruption without signals, and a look inside. */
#include "support/support.h"

#include "base/text.h"
#include "data/formats/json.h"
#include "data/formats/npy.h"
#include "data/formats/safetensors.h"
#include "kino/kino.h"

#include <math.h>
#include <signal.h>
#include <string.h>

static const char *last_note = "", *stop_at;

static void take_note(const char *text)
{
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    assert_true(action.sa_handler == SIG_DFL);
    last_note = kino_format(arena, "%s", text);
    if (stop_at && kino_starts_with(text, stop_at))
        kino_interrupt(SIGINT);
}

static const cJSON *call(const char *words)
{
    static const kino_host_program host = {.note = take_note};
    signal(SIGINT, SIG_DFL);
    kino_become_guest(&host);
    kino_reset_call();
    const char *text = kino_call_command(kino_split_words(words, " ", arena), kino_tasks, arena, &err);
    kino_json json;
    return text && kino_json_parse("the answer", text, arena, &json, &err) ? json.root : NULL;
}

static const cJSON *train(const char *folder, const char *more)
{
    if (!kino_exists(scratch_path("summarization")))
        assert_int_equal(run("demo-data '%s' summarization", scratch_path("")).status, 0);
    return call(kino_format(arena,
                            "train " BUILD_FOLDER "/kino-configs/summarization/demo.yaml data.root=%s data.fold=0 "
                            "train.epochs=3 threads=1 -o %s %s",
                            scratch_path("summarization"), scratch_path(folder), more));
}

static double f_of(const cJSON *report) { return kino_json_number_at(kino_json_find(report, "metrics"), "F"); }

TEST(a_guest_stops_when_asked_and_resumes_to_the_same_figure)
{
    stop_at = "epoch 1/3";
    assert_fails(train("stopped", ""), "stopped after step 24 of 72");
    assert_int_equal(err.status, KINO_STATUS_SIGNAL + SIGINT);
    stop_at = NULL;
    const cJSON *resumed = train("stopped", ""), *whole = train("whole", "");
    assert_ok(resumed && whole);
    assert_contains(last_note, "epoch 3/3");
    assert_near(f_of(resumed), f_of(whole), 0);
}

static void lend(const char *path, const char *text) { kino_lend_file(path, text, strlen(text), arena); }

TEST(a_scorer_reads_lent_files_and_annotations_alike)
{
    lend("truth.csv", "video,split,start,end,label,duration\na,test,1,3,run,10\na,test,5,7,run,10\n");
    lend("found.csv", "video,start,end,label,score\na,1,3,run,0.9\n");
    const kino_scorer *scorer =
        kino_open_scorer(kino_split_words("activitynet-detection --truth truth.csv", " ", arena), arena, &err);
    assert_ok(scorer);
    const char *of_file = kino_score_files(scorer, kino_split_words("found.csv", " ", arena), arena, &err);
    assert_ok(of_file);
    assert_contains(of_file, "\"mAP@0.5\":50");

    kino_annotations found = {.arena = arena};
    kino_add_segment(&found, &kino_add_video(&found, "a")->labels, (kino_segment){1, 3, .score = 0.9}, "run");
    assert_string_equal(kino_score_annotations(scorer, &found, arena, &err), of_file);
}

static kino_array saved_tensor(const char *name)
{
    kino_stored_array stored;
    kino_array array;
    assert_ok(kino_npz_open(scratch_path("t.npz"), name, arena, &stored, &err));
    assert_ok(kino_convert_array(&stored, KINO_AS_FLOAT, arena, &array, &err));
    return array;
}

TEST(tensors_are_those_of_the_prediction)
{
    assert_ok(train("run", ""));
    const char *folder = scratch_path("run");
    /* Four maps of 16 x 16, ka, the unused kb and kc, kd, and two norms. */
    assert_near(kino_json_number_at(call(kino_format(arena, "tensors %s", folder)), "parameters"),
                4 * 256 + 17 * 32 + 2 * 33 * 32 + 33 + 2 * (16 + 32), 0);

    const char *input = kino_format(arena, "%s %s", folder, scratch_path("summarization/*tvsum*.h5"));
    assert_fails(call(kino_format(arena, "tensors %s --rate 2", input)), "choose one, as in --video");
    assert_fails(call(kino_format(arena, "tensors %s --rate 2 --video video_1 --name atention", input)), "attention");
    assert_ok(call(kino_format(arena, "tensors %s --rate 2 --video video_1 -o %s", input, scratch_path("t.npz"))));
    const kino_array attention = saved_tensor("attention"), logits = saved_tensor("kd");
    const cJSON *answer = kino_json_find(call(kino_format(arena, "predict %s --rate 2", input)), "answers")->child;
    assert_string_equal(kino_json_text_at(answer, "video"), "video_1");
    const cJSON *score = kino_json_find(answer, "scores")->child;
    for (size_t t = 0; t < attention.shape[0]; t++, score = score->next) {
        double sum = 0;
        for (size_t key = 0; key < attention.shape[1]; key++)
            sum += attention.floats[t * attention.shape[1] + key];
        assert_near(sum, 1, 1e-5);
        assert_near(1 / (1 + exp(-(double)logits.floats[t])), score->valuedouble, 1e-6);
    }
    assert_null(score);
}

/* Without momentum or decay, a step of SGD moves the weights by the rate times the gradient. */
TEST(the_logged_norm_is_the_gradients)
{
    const char *sgd = "train.optimizer=sgd train.momentum=0 train.weight_decay=0 train.schedule=step train.max_steps=1";
    assert_ok(train("still", kino_format(arena, "%s train.lr=0", sgd)));
    assert_ok(train("moved", kino_format(arena, "%s train.lr=0.1 train.log_gradient_norm=true", sgd)));
    kino_safetensors still, moved;
    assert_ok(kino_safetensors_map(scratch_path("still/model.safetensors"), arena, &still, &err));
    assert_ok(kino_safetensors_map(scratch_path("moved/model.safetensors"), arena, &moved, &err));
    double squares = 0;
    for (size_t t = 0; t < still.arrays.count; t++)
        for (size_t i = 0; i < kino_array_size(&still.arrays.items[t].array); i++)
            squares += pow(still.arrays.items[t].array.floats[i] - moved.arrays.items[t].array.floats[i], 2);
    kino_json_rows log;
    assert_ok(kino_json_read_lines(scratch_path("moved/metrics.jsonl"), arena, &log, &err));
    assert_near(kino_json_number_at(log.items->root, "gradient_norm") * 0.1 / sqrt(squares), 1, 1e-4);
}

RUN_TESTS(CASE(a_guest_stops_when_asked_and_resumes_to_the_same_figure),
          CASE(a_scorer_reads_lent_files_and_annotations_alike), CASE(tensors_are_those_of_the_prediction),
          CASE(the_logged_norm_is_the_gradients))
