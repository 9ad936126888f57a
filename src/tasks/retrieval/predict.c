#include "kino/tasks/retrieval.h"

bool kino_retrieval_predict(const kino_retriever *retriever, const kino_question *question, cJSON *answer,
                            kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_embedding found;
    if (!kino_embed_video(retriever, kino_features_of(&question->features, &scratch), 0, question->video, &scratch,
                          &found, err))
        return false;
    cJSON_AddNumberToObject(answer, "parts", found.parts);
    cJSON *vectors = cJSON_AddArrayToObject(answer, "vectors");
    for (size_t part = 0; part < (size_t)found.parts; part++)
        cJSON_AddItemToArray(vectors,
                             cJSON_CreateFloatArray(found.vectors + part * retriever->width, retriever->width));
    return true;
}
