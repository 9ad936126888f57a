/* A shard's layout: the header; float vectors [parts, width]; int offsets [videos + 1]; float spans [parts, 2]; 64-bit
 * sources [videos]; the names, each ending in a NUL. */
#include "app/search/shard.h"

#include "app/search/index.h"
#include "base/files.h"
#include "data/formats/elements.h"

#include <math.h>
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
    kino_indexed_videos videos;
} content;

static void put_spans(FILE *file, const kino_indexed_video *video)
{
    static const float unknown[2] = {NAN, NAN};
    for (size_t part = 0; part < (size_t)video->embedding.parts; part++)
        fwrite(video->spans ? video->spans + 2 * part : unknown, sizeof unknown, 1, file);
}

static void put_shard(FILE *file, const void *given)
{
    const content *shard = given;
    const kino_indexed_video *first = shard->videos.items, *end = first + shard->videos.count, *video;
    header head = {.format = KINO_INDEX_FORMAT, shard->width, shard->videos.count, .maker = shard->maker};
    memcpy(head.magic, magic, sizeof magic);
    for (video = first; video < end; video++) {
        head.parts += video->embedding.parts;
        head.name_bytes += strlen(video->name) + 1;
    }
    fwrite(&head, sizeof head, 1, file);
    for (video = first; video < end; video++)
        fwrite(video->embedding.vectors, head.width * sizeof(float), video->embedding.parts, file);
    int offset = 0;
    for (video = first; video < end; offset += video++->embedding.parts)
        fwrite(&offset, sizeof offset, 1, file);
    fwrite(&offset, sizeof offset, 1, file);
    for (video = first; video < end; video++)
        put_spans(file, video);
    for (video = first; video < end; video++)
        fwrite(&video->source, sizeof video->source, 1, file);
    for (video = first; video < end; video++)
        fwrite(video->name, strlen(video->name) + 1, 1, file);
}

bool kino_write_shard(const char *path, uint64_t maker, int width, kino_indexed_videos videos, kino_error *err)
{
    return kino_write_file(path, put_shard, &(content){maker, width, videos}, err);
}

/* False if the parts do not add up to the file. */
static bool take_apart(kino_bytes file, const header *head, kino_arena *arena, kino_indexed_videos *videos,
                       kino_embeddings *out)
{
    const size_t offsets_at = sizeof *head + (size_t)head->parts * head->width * sizeof(float);
    const size_t spans_at = offsets_at + ((size_t)head->videos + 1) * sizeof(int);
    const size_t sources_at = spans_at + head->parts * sizeof(float[2]);
    const size_t names_at = sources_at + head->videos * sizeof(uint64_t);
    if (names_at >= file.size || head->name_bytes != file.size - names_at || file.data[file.size - 1])
        return false;
    const int *offsets = (const int *)(file.data + offsets_at);
    const float *vectors = (const float *)(file.data + sizeof *head), *spans = (const float *)(file.data + spans_at);
    const char *name = file.data + names_at, *end = file.data + file.size;
    if (offsets[0] != 0 || (uint32_t)offsets[head->videos] != head->parts)
        return false;
    for (uint32_t i = 0; i < head->videos; i++, name += strlen(name) + 1) {
        if (name == end || offsets[i + 1] <= offsets[i] || (uint32_t)offsets[i + 1] > head->parts)
            return false;
        const size_t first = offsets[i];
        kino_indexed_video video = {
            name, {offsets[i + 1] - offsets[i], .vectors = vectors + first * head->width}, .spans = spans + 2 * first};
        memcpy(&video.source, file.data + sources_at + i * sizeof video.source, sizeof video.source);
        KINO_PUSH(arena, videos, video);
    }
    *out = (kino_embeddings){(int)head->videos, 1, (int)head->width, offsets, vectors};
    return name == end;
}

bool kino_map_shard(const char *path, uint64_t maker, int width, kino_arena *arena, kino_indexed_videos *videos,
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
    return (is_shard && take_apart(file, &head, arena, videos, out)) ||
           kino_fail(err, "%s: is cut short or damaged; delete it, and `kino index` embeds its videos again", path);
}
