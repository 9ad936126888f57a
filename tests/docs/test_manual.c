/* Runs the commands of every page, on generated data and at small sizes. */
#include "extract/clips.h"
#include "support/pages.h"
#include "support/ranks.h"
#include "support/small.h"

#include "base/text.h"
#include "data/formats/npy.h"

#include <stdlib.h>

static void write_noise(const char *names, size_t rows, size_t width)
{
    const kino_strings listed = kino_split_words(names, " ", arena);
    for (size_t n = 0; n < listed.count; n++) {
        const char *name = listed.items[n];
        const kino_array array = {2, {rows, width}, .floats = kino_alloc(arena, rows * width, sizeof(float))};
        for (size_t i = 0; i < rows * width; i++)
            array.floats[i] = (float)synthetic_noise(name, i);
        assert_ok(kino_npy_write(scratch_file(kino_format(arena, "%s.npy", name), ""), &array, &err));
    }
}

/* The videos of the manifests in own-data.md, at two rows a second. */
static void own_features(void)
{
    page_script("docs/own-data.md");
    write_noise("actions/features/match_01 summaries/features/hike moments/features/kitchen_01", 188, 512);
    write_noise("actions/features/match_02 actions/features/match_03 summaries/features/regatta "
                "summaries/features/market moments/features/kitchen_02 moments/features/kitchen_03 new",
                80, 512);
    write_noise("moments/text/q1 moments/text/q2 moments/text/q3 copies/features/goal_tv copies/features/goal_phone "
                "copies/features/weather copies/features/speech_a copies/features/speech_b copies/features/advert",
                12, 512);
}

/* Enough videos to hold some out, or to label a fifth. */
static void many_actions(void)
{
    const char *rows = "video,start,end,label,duration\n";
    for (int v = 0; v < 16; v++) {
        write_noise(kino_format(arena, "actions/features/v%d", v), 80, 16);
        rows = kino_format(arena, "%sv%d,%d,%d,%s,40\n", rows, v, v + 1, v + 7, v % 2 ? "serve" : "smash");
    }
    scratch_file("actions/manifest.csv", rows);
}

static void concepts(void) { write_noise("class_text", 6, 8); }

/* Small backbones stand in the Hub's cache for the default ones. */
static void videos(void)
{
    clip("videos/hike.mp4", "testsrc smptebars smptebars smptebars");
    clip("videos/regatta.mp4", "testsrc2 rgbtestsrc rgbtestsrc rgbtestsrc");
    shell("mkdir -p models/clip && cp videos/hike.mp4 clip.mp4");
    cache_model("timm", "resnet50.tv_in1k", tiny_resnet());
    shell("cp %s models/clip && mv config.json merges.txt models/clip", tiny_clip_with_merges());
    cache_model("timm", "vit_base_patch32_clip_224.openai", scratch_path("models/clip/*"));
}

#define TRAIN(config, root, run) "kino train " config " data.root=" root " -o " run "\n"

/* Predictions of every kind, under the names that scoring.md gives them. */
#define MOMENTS_TO_SCORE                                                                       \
    TRAIN("grounding/demo", "data/qvhighlights", "run")                                        \
    TRAIN("grounding/charades", "data/charades", "sta")                                        \
    TRAIN("grounding/demo-tvsum", "data/tvsum", "tv")                                          \
    TRAIN("grounding/qfvs", "data/qfvs data.fold=P03", "qf")                                   \
    "for name in predictions old new; do cp run/predictions.jsonl $name.jsonl; done\n"         \
    "cp run/truth.jsonl highlight_val_release.jsonl && cp run/truth.jsonl test.jsonl\n"        \
    "cp sta/predictions.jsonl charades.jsonl && cp qf/predictions*.jsonl shots.jsonl\n"        \
    "mkdir domains && for d in BK BT; do cp tv/*$d/predictions.jsonl domains/$d.jsonl; done\n" \
    "ln -s data/charades/metadata/* data/tvsum/metadata/* data/qfvs/metadata/origin_data .\n"
#define ACTIONS_TO_SCORE                                                                                      \
    TRAIN("proposals/activitynet-bmn", "data/activitynet", "anet")                                            \
    TRAIN("proposals/thumos14-bmn", "data/thumos14", "th")                                                    \
    "ln -s data/thumos14/thumos* . && ln -s data/activitynet/validation_gt.json activity_net.v1-3.min.json\n" \
    "cp anet/predictions.json proposals.json\n"                                                               \
    "cp th/predictions.csv proposals.csv && cp th/predictions*.json thumos_detections.json\n"
#define SUMMARIES_TO_SCORE                                                                                 \
    "ln -s data/summarization/[ey]* .\n" TRAIN("summarization/summe", ". data.fold=0", "summe") TRAIN(     \
        "summarization/tvsum", ". data.fold=0", "tvsum") "cp summe/predictions.json scores.json && mkdir " \
                                                         "tvsum_scores && cp tvsum/predictions.json tvsum_scores\n"
#define COPIES_TO_SCORE                                                                                             \
    "ln -s data/regions/annotation.json data/regions/youtube_ids.txt data/regions/evve.pickle . && mkdir vectors\n" \
    "for id in $(ls data/rmac/evve/frame-features/rmac); do echo 1.5,${#id}.5 >vectors/${id%%.*}.csv; done\n"       \
    "kino pack vectors -o embeddings.h5\n" TRAIN("retrieval/vrag-dns-fivr5k", "data/regions",                       \
                                                 "fivr") "cp fivr/predictions.json result.json"

typedef struct {
    const char *path;
    void (*write_inputs)(void);
    const char *before; /* commands that make what else the page takes for granted */
} page;

static const page pages[] = {
    {"README.md", own_features, .before = "mv actions mine"},
    {"docs/data.md", own_features, .before = "mv actions mine"},
    {"docs/own-data.md", .write_inputs = own_features},
    {"docs/results.md", .before = "ln -s thumos14 data/captaincook"},
    {"docs/scoring.md", .before = MOMENTS_TO_SCORE ACTIONS_TO_SCORE SUMMARIES_TO_SCORE COPIES_TO_SCORE},
    {"docs/semi-supervised.md", .write_inputs = many_actions},
    {"docs/speed.md", .before = ""},
    {"docs/sweeps.md", many_actions,
     .before =
         TRAIN("grounding/demo", "data/qvhighlights", "run") "cp run/predictions.jsonl data/qvhighlights/theirs.jsonl"},
    {"docs/tasks/detection.md", .before = "ln -s thumos14 data/thumos"},
    {"docs/tasks/grounding.md", concepts,
     .before = "mkdir vid_slowfast vid_clip subtitles && ln -s data/qvhighlights/txt_clip .\n"
               "for stream in vid_*; do cp data/qvhighlights/$stream/video1_000.npz $stream/new.npz; done\n"
               "{ echo DisplayName; seq -f 'class %g' 6; } >oidv6-class-descriptions.csv\n"
               "printf 'video,time,text,duration\\na,1,opens,9\\na,5,shuts,9\\n' >narrations.csv\n"
               "printf '1\\n00:00:01,000 --> 00:00:03,000\\nHello\\n' >subtitles/new.srt"},
    {"docs/tasks/proposals.md", .before = ""},
    {"docs/tasks/retrieval.md", .before = ""},
    {"docs/tasks/summarization.md", .before = "cp data/activitynet/i3d/v_demo0000000.npy new.npy"},
    {"docs/training.md", .before = ""},
    {"docs/videos.md", videos,
     .before = "mkdir mine moments && cp clip.mp4 holiday.mp4\n"
               "printf 'video,split,start,end,label\\nhike,train,0,2,a\\nregatta,test,0,2,a\\n' >mine/manifest.csv\n"
               "printf 'video,query_id,query,start,end\\nhike,a,the end,0,2\\n' >moments/queries.csv"},
    {"docs/weights.md",
     .before = TRAIN("grounding/demo", "data/qvhighlights", "run") "kino export run -o model_best.ckpt"},
};

static kino_arena lasting;
static void remove_data(void) { kino_arena_free(&lasting); }

/* `data` has every generated set. It is written once for all pages. */
static void link_data(void)
{
    static const char *folder;
    if (!folder) {
        assert_ok(kino_temporary_folder(&lasting, &folder, &err));
        atexit(remove_data);
        shell("cd %s && demo-data . && ln -s grounding/*/ . && ln -s tacos charades-clip && "
              "ln -s features.h5 thumos14/tem_scores.h5",
              folder);
    }
    shell("ln -s %s data", folder);
}

/* The small sizes have the widths of the generated data, which a page's own files do not. */
static const char *widths_from_files(const char *config)
{
    if (!strstr(config, "/own-data") || strstr(config, "retrieval/"))
        return "";
    return strstr(config, "grounding/") ? "data.streams=auto data.text_width=auto" : "data.width=auto";
}

/* The small sizes go right after the config or the table, so whatever the page sets holds. */
static const char *made_small(const char *line)
{
    char verb[16], config[256];
    const char *command = strstr(line, "kino ");
    int end = 0;
    if (!command || sscanf(command, "kino %15s %255s%n", verb, config, &end) != 2 ||
        !strstr("train sweep import", verb) || strstr(line, "--help"))
        return line;
    const bool sweep = strcmp(verb, "sweep") == 0;
    const char *table =
        !sweep ? ""
               : file_text(kino_exists(scratch_path(config)) ? scratch_path(config)
                                                             : kino_format(arena, "configs/%s.yaml", config));
    return kino_format(arena, "%skino %s %s %s threads=1 %s %s %s",
                       strncmp(line, "mpirun ", 7) == 0 ? kino_format(arena, "%s ", mpirun(2)) : "", verb, config,
                       sweep ? "seeds=1" : "", small_run_for(sweep ? table : config).overrides,
                       widths_from_files(config), command + end);
}

static void runs(void **state)
{
    const page *of = *state;
    link_data();
    if (of->write_inputs)
        of->write_inputs();
    char *rest = kino_format(arena, "%s\n%s", of->before ? of->before : "", page_script(of->path));
    const char *script = "";
    for (const char *line; (line = kino_next_line(&rest));)
        script = kino_format(arena, "%s%s\n", script, made_small(line));
    run_script(of->path, script);
}

/* These are run by test_tutorial.c, with an installed Kino by tests/install, and by tests/python. */
static const char tested_apart[] = " docs/tutorial.md docs/install.md docs/library.md docs/python.md ";

static bool has_a_test(const char *path)
{
    for (size_t i = 0; i < KINO_COUNT(pages); i++)
        if (strcmp(pages[i].path, path) == 0)
            return true;
    return strstr(tested_apart, kino_format(arena, " %s ", path));
}

TEST(every_command_is_run_or_marked)
{
    const kino_strings paths = manual_pages();
    for (size_t p = 0; p < paths.count; p++) {
        const page_blocks blocks = blocks_of(paths.items[p]);
        for (const page_block *block = blocks.items; block < blocks.items + blocks.count; block++) {
            const char *lines = kino_format(arena, "\n%s", block->text);
            const bool has_commands = strstr(lines, "\n$ ") || strstr(lines, "\nkino ") || strstr(lines, "\nmake ") ||
                                      strstr(block->language, "sh");
            if (has_commands && !block->not_run && !block->saved_as && !(is_run(block) && has_a_test(paths.items[p])))
                fail_at(paths.items[p], 0, "this block is neither run nor marked (see support/pages.h):%s", lines);
        }
    }
}

int main(int argc, char **argv)
{
    struct CMUnitTest tests[1 + KINO_COUNT(pages)] = {CASE(every_command_is_run_or_marked)};
    for (size_t i = 0; i < KINO_COUNT(pages); i++)
        tests[1 + i] = (struct CMUnitTest){pages[i].path, runs, test_setup, test_teardown, (void *)&pages[i]};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);
}
