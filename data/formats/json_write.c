/* Builds trees of JSON, and prints them with numbers that read back to the same bits. */
#include "base/files.h"
#include "base/text.h"
#include "data/formats/json_parse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void delete_tree(void *tree) { cJSON_Delete(tree); }

cJSON *kino_json_own(cJSON *tree, kino_arena *arena)
{
    kino_defer(arena, delete_tree, tree);
    return tree;
}

cJSON *kino_json_new(kino_arena *arena) { return kino_json_own(cJSON_CreateObject(), arena); }

kino_digits kino_json_digits(double number)
{
    kino_digits digits = {"null"};
    for (int precision = 15; precision <= 17 && isfinite(number); precision++) {
        snprintf(digits.text, sizeof digits.text, "%.*g", precision, number);
        if (precision == 17 || strtod(digits.text, NULL) == number)
            break;
    }
    return digits;
}

/* Turns every number into raw text, which cJSON prints as it is. */
static void spell_numbers(cJSON *item)
{
    if (cJSON_IsNumber(item)) {
        const kino_digits digits = kino_json_digits(item->valuedouble);
        if (!item->valuestring) /* a long whole number has its own digits */
            item->valuestring = memcpy(cJSON_malloc(sizeof digits.text), digits.text, sizeof digits.text);
        item->type = cJSON_Raw | (item->type & cJSON_StringIsConst);
    }
    for (cJSON *child = item->child; child; child = child->next)
        spell_numbers(child);
}

const char *kino_json_text(const cJSON *item, bool indented, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *copy = kino_json_own(cJSON_Duplicate(item, true), &scratch);
    spell_numbers(copy);
    char *text = indented ? cJSON_Print(copy) : cJSON_PrintUnformatted(copy);
    kino_defer(arena, cJSON_free, text);
    return kino_as_utf8(text, arena);
}

const char *kino_json_quote(const char *text, kino_arena *arena)
{
    return kino_json_text(kino_json_own(cJSON_CreateString(text), arena), false, arena);
}

bool kino_json_write(const char *path, const cJSON *item, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    return kino_write_text(path, kino_format(&arena, "%s\n", kino_json_text(item, true, &arena)), err);
}

cJSON *kino_json_append(cJSON *list)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(list, item);
    return item;
}

void kino_json_add_numbers(cJSON *object, const char *key, const double *numbers, size_t count)
{
    cJSON_AddItemToObject(object, key, count ? cJSON_CreateDoubleArray(numbers, (int)count) : cJSON_CreateArray());
}

void kino_json_add_strings(cJSON *object, const char *key, kino_strings texts)
{
    cJSON *list = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < texts.count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateString(texts.items[i]));
}
