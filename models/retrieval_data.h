/* What the retrieval task shares with its built-in models, as their context's `task`. */
#pragma once

#include "kino/base.h"

typedef struct {
    const char *root; /* data.root, once the data is open */

    /* A model's `open` may set these. */
    const char *key; /* as in kino_feature_config */
    int white;       /* likewise */
    bool reads_once; /* it reads each training video about once, so that a cache would be wasted */
    bool allow_overlap;
} kino_retrieval_data;
