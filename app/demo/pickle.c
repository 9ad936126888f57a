/* Pickles of protocol 2, for the annotations that are public in no other form. */
#include "copies.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>

/* An opcode and its little-endian argument. */
static void put_word(FILE *file, char opcode, unsigned long word)
{
    fputc(opcode, file);
    for (int byte = 0; byte < 4; byte++)
        fputc((int)(word >> 8 * byte & 0xff), file);
}

static void put_text(FILE *file, const char *text)
{
    put_word(file, 'X', strlen(text));
    fputs(text, file);
}

static void put_key(FILE *file, const char *key)
{
    char *end;
    const unsigned long number = strtoul(key, &end, 10);
    if (*end)
        put_text(file, key);
    else
        put_word(file, 'J', number);
}

static void put_value(FILE *file, const cJSON *item)
{
    if (cJSON_IsString(item))
        put_text(file, item->valuestring);
    else if (cJSON_IsNumber(item))
        put_word(file, 'J', (unsigned long)item->valueint);
    else {
        const bool dict = cJSON_IsObject(item);
        fputs(dict ? "}(" : "](", file);
        for (const cJSON *child = item->child; child; child = child->next) {
            if (dict)
                put_key(file, child->string);
            put_value(file, child);
        }
        fputc(dict ? 'u' : 'e', file);
    }
}

static void put_pickle(FILE *file, const void *root)
{
    fputs("\x80\2", file);
    put_value(file, root);
    fputc('.', file);
}

bool write_pickle(const char *folder, const char *name, const cJSON *root, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    return kino_write_file(kino_join_path(&arena, folder, name), put_pickle, root, err);
}
