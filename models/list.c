/* The built-in models. This is the one place outside its folder that names a model. A task's first is its default. */
#include "kino/model.h"
#include "models/actionformer/actionformer.h"
#include "models/moment_detr/moment_detr.h"
#include "models/multi_embed/multi_embed.h"
#include "models/pgl_sum/pgl_sum.h"
#include "models/qd_detr/qd_detr.h"
#include "models/univtg/univtg.h"
#include "models/vasnet/vasnet.h"
#include "models/vrag/vrag.h"

extern const kino_model kino_bmn_model, kino_gtad_model;

const kino_model *const kino_models[] = {
    /* Action proposals. */
    &kino_bmn_model,
    &kino_gtad_model,

    /* Action detection. */
    &kino_actionformer_model,

    /* Summaries. */
    &kino_vasnet_model,
    &kino_pgl_sum_model,

    /* Moments and highlights for a query. */
    &kino_univtg_model,
    &kino_moment_detr_model,
    &kino_qd_detr_model,

    /* Retrieval. */
    &kino_vrag_model,
    &kino_multi_embed_model,

    NULL,
};
