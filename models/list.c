/* The built-in models. This is the one place outside its folder that names a model. A task's first is its default. */
#include "kino/model.h"

const kino_model *const kino_models[] = {
    /* Action proposals. */

    /* Summaries. */

    /* Moments and highlights for a query. */

    /* Retrieval. */

    NULL,
};
