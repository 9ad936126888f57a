#include "base/files.h"
#include "base/finite.h"
#include "data/formats/json.h"
#include "eval/benchmarks/retrieval/retrieval.h"

bool kino_check_score_table(const kino_score_table *table, kino_error *err)
{
    const size_t videos = table->videos.count, count = table->queries.count * videos;
    const size_t bad = kino_first_not_finite(table->scores, count);
    return bad == count || kino_fail(err, "the score of %s for the query %s is not finite",
                                     table->videos.items[bad % videos], table->queries.items[bad / videos]);
}

/* Nine digits tell any two floats apart, so the file ranks as the scores do. */
static void put_table(FILE *file, const void *content)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_score_table *table = content;
    const float *score = table->scores;
    const char **quoted = KINO_NEW(&scratch, const char *, table->videos.count);
    for (size_t v = 0; v < table->videos.count; v++)
        quoted[v] = kino_json_quote(table->videos.items[v], &scratch);
    fputc('{', file);
    for (size_t q = 0; q < table->queries.count; q++) {
        fprintf(file, "%s\n%s: {", q ? "," : "", kino_json_quote(table->queries.items[q], &scratch));
        for (size_t v = 0; v < table->videos.count; v++)
            fprintf(file, "%s%s: %.9g", v ? ", " : "", quoted[v], (double)*score++);
        fputc('}', file);
    }
    fputs("\n}\n", file);
}

bool kino_write_score_table(const char *path, const kino_score_table *table, kino_error *err)
{
    return kino_write_file(path, put_table, table, err);
}
