/* Reads a subcommand's flags, and its key=value settings. */
#include "app/cli/cli.h"
#include "base/files.h"
#include "base/text.h"
#include "kino/base.h"
#include "kino/options.h"

#include <getopt.h>
#include <string.h>

enum { WORD = 1, FIRST_LONG_FLAG = 256 };

static void take_flag(const kino_flag *flag, kino_arena *arena)
{
    if (flag->on)
        *flag->on = true;
    else if (flag->value)
        *flag->value = optarg;
    else
        KINO_PUSH(arena, flag->values, optarg);
}

/* The usage error for what getopt_long has just refused, given its return value. */
static bool refuse_flag(const kino_invocation *call, int refusal, kino_error *err)
{
    const char *word = call->argv[optind - 1];
    const bool short_flag = optopt && strncmp(word, "--", 2) != 0;
    return kino_fail_usage(err, "%s: %s; see `kino %s --help`",
                           short_flag ? kino_format(call->arena, "-%c", optopt) : word,
                           refusal == ':' ? "needs a value" : "unknown flag", call->argv[0]);
}

static bool read_flags(const kino_invocation *call, const kino_flag *flags, int count, kino_strings *words,
                       kino_error *err)
{
    struct option *table = KINO_NEW(call->arena, struct option, (size_t)count + 1);
    const char *letters = "-:";
    for (int i = 0; i < count; i++) {
        const kino_flag *flag = &flags[i];
        table[i] = (struct option){flag->name, flag->on ? no_argument : required_argument, NULL,
                                   flag->letter ? flag->letter : FIRST_LONG_FLAG + i};
        if (flag->letter)
            letters = kino_format(call->arena, "%s%c%s", letters, flag->letter, flag->on ? "" : ":");
    }
    optind = 0; /* restarts getopt, for a program that runs several commands */
    for (int code; (code = getopt_long(call->argc, call->argv, letters, table, NULL)) != -1;) {
        if (code == '?' || code == ':')
            return refuse_flag(call, code, err);
        if (code == WORD)
            KINO_PUSH(call->arena, words, optarg);
        for (int i = 0; i < count; i++)
            if (table[i].val == code)
                take_flag(&flags[i], call->arena);
    }
    while (optind < call->argc)
        KINO_PUSH(call->arena, words, call->argv[optind++]);
    return true;
}

bool kino_read_arguments(const kino_invocation *call, const kino_flag *own, kino_arguments *given, kino_error *err)
{
    *given = (kino_arguments){0};
    KINO_LIST(kino_flag) flags = {0};
    for (; own->name; own++)
        KINO_PUSH(call->arena, &flags, *own);
    KINO_PUSH(call->arena, &flags, (kino_flag){"json", .on = &given->json});
    KINO_PUSH(call->arena, &flags, (kino_flag){"help", 'h', .on = &given->help});
    return read_flags(call, flags.items, (int)flags.count, &given->words, err);
}

kino_strings kino_all_but_first(kino_strings words)
{
    return (kino_strings){words.items + 1, words.count - 1, words.count - 1};
}

kino_strings kino_take_overrides(kino_strings *words, kino_arena *arena)
{
    kino_strings overrides = {0}, others = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        kino_strings *list = strchr(word, '=') && !kino_exists(word) ? &overrides : &others;
        KINO_PUSH(arena, list, word);
    }
    *words = others;
    return overrides;
}

bool kino_flag_number(const char *name, const char *text, const char *range, double *value, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_option option = {.type = KINO_OPTION_REAL, .range = range};
    if (!text || kino_option_set(&option, text, value, &scratch, err))
        return true;
    err->status = KINO_STATUS_USAGE;
    return kino_fail_at(err, "--%s", name);
}

static bool apply_setting(const char *word, const kino_settable *tables, size_t count, const char *command,
                          kino_arena *arena, kino_error *err)
{
    const size_t length = strcspn(word, "=");
    const char *key = kino_copy_text(arena, word, length);
    kino_strings keys = {0};
    for (const kino_settable *table = tables; table < tables + count; table++)
        for (const kino_option *option = table->options; option && option->name; option++) {
            KINO_PUSH(arena, &keys, option->name);
            kino_error cause;
            if (strcmp(key, option->name) == 0)
                return kino_option_set(option, word + length + 1, table->config, arena, &cause) ||
                       kino_fail_usage(err, "%s: %s", key, cause.message);
        }
    const char *nearest = kino_nearest_name(key, keys.items, keys.count);
    return nearest ? kino_fail_usage(err, "%s: unknown setting; did you mean %s?", key, nearest)
                   : kino_fail_usage(err, "%s: unknown setting; see `kino %s --help`", key, command);
}

static bool asks_for_published(kino_strings settings)
{
    const char *protocol = "";
    for (size_t i = 0; i < settings.count; i++)
        if (kino_starts_with(settings.items[i], "protocol="))
            protocol = settings.items[i];
    return strcmp(protocol, "protocol=published") == 0;
}

/* The protocol decides the defaults, wherever it stands. */
bool kino_apply_settings(kino_strings settings, const kino_settable *tables, size_t count, const char *command,
                         kino_arena *arena, kino_error *err)
{
    for (const kino_settable *table = tables; asks_for_published(settings) && table < tables + count; table++)
        for (const kino_option *option = table->options; option && option->name; option++)
            if (option->published && !kino_option_set(option, option->published, table->config, arena, err))
                return false;
    for (size_t i = 0; i < settings.count; i++)
        if (!apply_setting(settings.items[i], tables, count, command, arena, err))
            return false;
    return true;
}
