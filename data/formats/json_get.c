/* Typed reading of a tree. cJSON's items know no parent, so a message finds its path of keys by a search. */
#include "data/formats/json.h"

#include "data/formats/decimal.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ".key[2].other" from `from` down to `item`, or NULL if it is not there. */
static const char *keys_to(const cJSON *item, const cJSON *from, kino_arena *arena)
{
    if (from == item)
        return "";
    int index = 0;
    for (const cJSON *child = from->child; child; child = child->next, index++) {
        const char *rest = keys_to(item, child, arena);
        if (rest)
            return cJSON_IsObject(from) ? kino_format(arena, ".%s%s", child->string, rest)
                                        : kino_format(arena, "[%d]%s", index, rest);
    }
    return NULL;
}

void kino_json_set_error(const kino_json *json, const cJSON *item, kino_error *err, const char *format, ...)
{
    KINO_SCOPED_ARENA(arena);
    char cause[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    const char *below = keys_to(item, json->root, &arena);
    const char *keys = kino_format(&arena, "%s%s", json->place ? json->place : "", below ? below : "");
    kino_set_error(err, KINO_STATUS_FAILED, "%s: %s%s%s%s", json->path,
                   json->line ? kino_format(&arena, "line %d: ", json->line) : "", keys + (*keys == '.'),
                   *keys ? ": " : "", cause);
}

static bool mistyped(const kino_json *json, const cJSON *item, const char *expected, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const char *found = cJSON_IsObject(item)  ? "an object"
                        : cJSON_IsArray(item) ? kino_format(&arena, "a list of %d", cJSON_GetArraySize(item))
                        : cJSON_IsNumber(item) && isinf(item->valuedouble) ? "Infinity or one out of range"
                        : cJSON_IsNull(item)                               ? "null or NaN"
                                                                           : kino_json_text(item, false, &arena);
    return kino_json_fail(json, item, err, "expected %s, found %.60s", expected, found);
}

const cJSON *kino_json_find(const cJSON *item, const char *key)
{
    const cJSON *member = cJSON_IsObject(item) ? cJSON_GetObjectItemCaseSensitive(item, key) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

const char *kino_json_text_at(const cJSON *item, const char *key)
{
    const char *text = cJSON_GetStringValue(kino_json_find(item, key));
    return text ? text : "";
}

double kino_json_number_at(const cJSON *item, const char *key)
{
    return cJSON_GetNumberValue(kino_json_find(item, key));
}

const cJSON *kino_first_member(const cJSON *object, const char *key)
{
    const cJSON *found = kino_json_find(object, key);
    return cJSON_IsObject(found) ? found->child : NULL;
}

const cJSON *kino_first_item(const cJSON *object, const char *key)
{
    const cJSON *found = kino_json_find(object, key);
    return cJSON_IsArray(found) ? found->child : NULL;
}

/* Moves `*item` to its member, if there is a key. */
static bool descend(const kino_json *json, const cJSON **item, const char *key, kino_error *err)
{
    if (!key)
        return true;
    if (!cJSON_IsObject(*item))
        return mistyped(json, *item, "an object", err);
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(*item, key);
    if (!member)
        return kino_json_fail(json, *item, err, "has no key \"%s\"", key);
    *item = member;
    return true;
}

bool kino_json_object(const kino_json *json, const cJSON *item, const char *key, const cJSON **out, kino_error *err)
{
    *out = item;
    return descend(json, out, key, err) && (cJSON_IsObject(*out) || mistyped(json, *out, "an object", err));
}

bool kino_json_list(const kino_json *json, const cJSON *item, const char *key, const cJSON **out, kino_error *err)
{
    *out = item;
    return descend(json, out, key, err) && (cJSON_IsArray(*out) || mistyped(json, *out, "a list", err));
}

bool kino_json_string(const kino_json *json, const cJSON *item, const char *key, const char **out, kino_error *err)
{
    if (!descend(json, &item, key, err))
        return false;
    *out = item->valuestring;
    return cJSON_IsString(item) || mistyped(json, item, "a string", err);
}

/* NaN for what is no number. */
static double number_in(const cJSON *item)
{
    if (item->type == cJSON_Number)
        return item->valuedouble;
    if (!cJSON_IsString(item))
        return NAN;
    double number;
    const char *end = kino_parse_clock(item->valuestring, &number);
    if (!end)
        number = strtod(item->valuestring, (char **)&end);
    return end > item->valuestring && !*end ? number : NAN;
}

bool kino_json_number(const kino_json *json, const cJSON *item, const char *key, double *out, kino_error *err)
{
    if (!descend(json, &item, key, err))
        return false;
    *out = number_in(item);
    return isfinite(*out) || mistyped(json, item, "a number", err);
}

static bool is_whole(double number, double largest) { return fabs(number) <= largest && number == trunc(number); }

bool kino_json_int(const kino_json *json, const cJSON *item, const char *key, int *out, kino_error *err)
{
    if (!descend(json, &item, key, err))
        return false;
    const double number = number_in(item);
    if (!is_whole(number, INT_MAX))
        return mistyped(json, item, "a whole number", err);
    *out = (int)number;
    return true;
}

bool kino_json_id(const kino_json *json, const cJSON *item, const char *key, kino_arena *arena, const char **out,
                  kino_error *err)
{
    if (!descend(json, &item, key, err))
        return false;
    if (item->valuestring) /* a string, or the digits of a long number */
        *out = kino_copy_text(arena, item->valuestring, strlen(item->valuestring));
    else if (cJSON_IsNumber(item) && is_whole(item->valuedouble, 0x1p53 - 1))
        *out = kino_format(arena, "%lld", (long long)item->valuedouble);
    else
        return mistyped(json, item, "an id: a string, or a whole number", err);
    return true;
}

static bool read_items(const kino_json *json, const cJSON *list, double *out, kino_error *err)
{
    for (const cJSON *item = list->child; item; item = item->next)
        if (!kino_json_number(json, item, NULL, out++, err))
            return false;
    return true;
}

bool kino_json_numbers(const kino_json *json, const cJSON *item, const char *key, kino_arena *arena, kino_numbers *out,
                       kino_error *err)
{
    if (!kino_json_list(json, item, key, &item, err))
        return false;
    const size_t count = cJSON_GetArraySize(item);
    *out = (kino_numbers){KINO_NEW(arena, double, count), count, count};
    return read_items(json, item, out->items, err);
}

bool kino_json_tuple(const kino_json *json, const cJSON *item, const char *key, int count, double *out, kino_error *err)
{
    if (!descend(json, &item, key, err))
        return false;
    if (cJSON_IsArray(item) && cJSON_GetArraySize(item) == count)
        return read_items(json, item, out, err);
    KINO_SCOPED_ARENA(arena);
    return mistyped(json, item, kino_format(&arena, "a list of %d numbers", count), err);
}
