/* An extractor's parts, for the files that run it. */
#pragma once /* private to app/extract */

#include "app/extract/extractor.h"
#include "app/extract/recipes.h"
#include "data/tokenizer.h"

struct kino_extractor {
    kino_recipe_config config;
    kino_recipe recipe;
    const kino_picture_encoder *pictures; /* from frames */
    const kino_text_encoder *texts;       /* from text, with the tokenizer */
    const kino_tokenizer *tokenizer;

    kino_progress_bar *progress; /* see kino_report_under */
    const size_t *done;
};

enum { KINO_FRAMES_OF_A_SHOT = 3 };

/* `given` is the recipe's name and the settings that made the config: "resnet50 rate=2". */
kino_extractor *kino_extractor_for(const kino_recipe_config *config, const char *given, const kino_device *device,
                                   kino_arena *arena, kino_error *err);

/* Gives the text its ids, and room for its features. */
bool kino_prepare_text(const kino_extractor *extractor, const char *text, kino_arena *arena, kino_encoded_text *out,
                       kino_error *err);
