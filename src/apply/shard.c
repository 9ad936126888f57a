/* The header; float vectors [parts, width]; int offsets [videos + 1]; the names, each ending in a NUL. */
#include "apply/shard.h"

#include "data/elements.h"
#include "kino/apply/index.h"
#include "kino/base/files.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "shards are little-endian");

typedef struct {
    char magic[8];
    uint32_t format, width, videos, parts;
    uint64_t maker, name_bytes;
    char unused[24]; /* so that the vectors start on a cache line */
} header;

static const char magic[8] = "KINOVEC";

typedef struct {
    uint64_t maker;
    int width;
    kino_strings names;
    const kino_embedding *videos;
} content;

static void put_shard(FILE *file, const void *given)
{
    const content *shard = given;
    const size_t count = shard->names.count;
    header head = {.format = KINO_INDEX_FORMAT, shard->width, count, .maker = shard->maker};
    memcpy(head.magic, magic, sizeof magic);
    for (size_t i = 0; i < count; i++) {
        head.parts += shard->videos[i].parts;
        head.name_bytes += strlen(shard->names.items[i]) + 1;
    }
    fwrite(&head, sizeof head, 1, file);
    for (size_t i = 0; i < count; i++)
        fwrite(shard->videos[i].vectors, head.width * sizeof(float), shard->videos[i].parts, file);
    int offset = 0;
    for (size_t i = 0; i < count; offset += shard->videos[i++].parts)
        fwrite(&offset, sizeof offset, 1, file);
    fwrite(&offset, sizeof offset, 1, file);
    for (size_t i = 0; i < count; i++)
        fwrite(shard->names.items[i], strlen(shard->names.items[i]) + 1, 1, file);
}

bool kino_write_shard(const char *path, uint64_t maker, int width, kino_strings names, const kino_embedding *videos,
                      kino_error *err)
{
    return kino_write_file(path, put_shard, &(content){maker, width, names, videos}, err);
}

/* False if the parts do not add up to the file. */
static bool take_apart(kino_bytes file, const header *head, kino_arena *arena, kino_strings *names,
                       kino_embeddings *out)
{
    const size_t offsets_at = sizeof *head + (size_t)head->parts * head->width * sizeof(float);
    const size_t names_at = offsets_at + ((size_t)head->videos + 1) * sizeof(int);
    if (names_at >= file.size || head->name_bytes != file.size - names_at || file.data[file.size - 1])
        return false;
    const int *offsets = (const int *)(file.data + offsets_at);
    const char *name = file.data + names_at, *end = file.data + file.size;
    for (uint32_t i = 0; i < head->videos; i++, name += strlen(name) + 1) {
        if (name == end || offsets[i + 1] <= offsets[i])
            return false;
        KINO_PUSH(arena, names, name);
    }
    *out =
        (kino_embeddings){(int)head->videos, 1, (int)head->width, offsets, (const float *)(file.data + sizeof *head)};
    return name == end && offsets[0] == 0 && (uint32_t)offsets[head->videos] == head->parts;
}

bool kino_map_shard(const char *path, uint64_t maker, int width, kino_arena *arena, kino_strings *names,
                    kino_embeddings *out, kino_error *err)
{
    kino_bytes file;
    header head = {0};
    if (!kino_map_file(path, arena, &file, err))
        return false;
    memcpy(&head, file.data, KINO_MIN(sizeof head, file.size));
    const bool is_shard = file.size > sizeof head && memcmp(head.magic, magic, sizeof magic) == 0;
    if (is_shard && head.format != KINO_INDEX_FORMAT)
        return kino_fail(err, "%s: is of format %u, and this Kino reads format %d", path, head.format,
                         KINO_INDEX_FORMAT);
    if (is_shard && (head.maker != maker || head.width != (uint32_t)width))
        return kino_fail(err, "%s: holds the embeddings of another model than its index's", path);
    return (is_shard && take_apart(file, &head, arena, names, out)) ||
           kino_fail(err, "%s: is cut short or damaged; delete it, and `kino index` embeds its videos again", path);
}
