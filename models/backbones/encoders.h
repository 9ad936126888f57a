/* Frozen backbones, ready to run: pictures or token ids in, rows of features out.
 *
 * The weights are a checkpoint's tensors under the names of torchvision, timm, Hugging Face or OpenAI. Depths and
 * widths are read from them, and tensors outside the backbone are ignored. They need last only until the
 * encoder is open. `origin` names their file in messages. The arena owns the encoder, which one thread uses at a time.
 */
#pragma once

#include "kino/graph.h"

/* A picture is [KINO_PICTURE_SIDE, KINO_PICTURE_SIDE, 3] bytes: upright, line by line, red first. */
enum { KINO_PICTURE_SIDE = 224, KINO_PICTURE_BYTES = KINO_PICTURE_SIDE * KINO_PICTURE_SIDE * 3 };

enum { KINO_HEAD_WIDTH = 64 }; /* of attention, in OpenAI's CLIPs and in DINOv2 */

/* OpenAI trained CLIP with x sigmoid(1.702 x), and most of OpenCLIP's with the exact GELU. No tensor tells which. */
typedef enum { KINO_ACTIVATION_UNKNOWN, KINO_QUICK_GELU, KINO_EXACT_GELU } kino_clip_activation;

/* Each subtracts its own mean from the bytes and divides by its own deviation. The sizes are the published models'. */
typedef enum {
    KINO_GOOGLENET_POOL5,       /* [1024] of unit length, from byte / 127.5 - 1, as the weights were trained */
    KINO_GOOGLENET_DSNET,       /* the same from ImageNet's normalisation, as DSNet's extractor has it */
    KINO_RESNET_POOLED,         /* [2048] */
    KINO_RESNET_VISIL,          /* [9, 3840], each region of unit length */
    KINO_RESNET_VRAG,           /* [9, 3840] */
    KINO_CLIP_IMAGE,            /* [512], projected but not normalised */
    KINO_CLIP_IMAGE_EXACT_GELU, /* the same for weights that were trained with that */
    KINO_DINOV2_CLASS_TOKEN,    /* [384], not normalised */
} kino_picture_features;

typedef struct {
    int regions, width; /* one picture gives [regions, width] */
    int batch;          /* it is fastest on a multiple of so many pictures */
    struct kino_encoder_state *state;
} kino_picture_encoder;

const kino_picture_encoder *kino_picture_encoder_open(kino_picture_features features, kino_weight_list tensors,
                                                      const char *origin, const kino_device *device, kino_arena *arena,
                                                      kino_error *err);
/* Fills out [count, regions, width], for any count. A picture's features do not depend on the others in the call. */
void kino_encode_pictures(const kino_picture_encoder *encoder, const uint8_t *pictures, int count, float *out);

/* CLIP's text tower. */
typedef struct {
    int token_width, sentence_width; /* 512 and 512 */
    int most_tokens, vocabulary;     /* 77 and 49,408 */
    struct kino_encoder_state *state;
} kino_text_encoder;

typedef struct {
    const int *ids; /* with the start and the end token, and no padding */
    int count;
    float *tokens;   /* gets the unprojected states [count, token_width], unless NULL */
    float *sentence; /* gets the first end token's projected state [sentence_width], unless NULL */
} kino_encoded_text;

const kino_text_encoder *kino_text_encoder_open(kino_clip_activation activation, kino_weight_list tensors,
                                                const char *origin, const kino_device *device, kino_arena *arena,
                                                kino_error *err);
/* Many texts in one call are much faster than one at a time. A text that is empty or too long, or an id outside the
 * vocabulary, is an error. As in CLIP, the end token is the text's highest id. */
bool kino_encode_texts(const kino_text_encoder *encoder, const kino_encoded_text *texts, size_t count, kino_error *err);
