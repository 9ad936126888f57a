/* Parses a model's name, and reads the environment variables that huggingface_hub reads. */
#include "data/hub/steps.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define BLANKS " \t\r\n"

enum { LONGEST_PART = 96, DEFAULT_TIMEOUT = 10 };

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool is_on(const char *value)
{
    return strcmp(value, "1") == 0 || !strcasecmp(value, "on") || !strcasecmp(value, "yes") ||
           !strcasecmp(value, "true");
}

static long timeout(const char *name)
{
    const long seconds = strtol(variable(name, ""), NULL, 10);
    return seconds > 0 ? seconds : DEFAULT_TIMEOUT;
}

/* Replaces $NAME and ${NAME} where they are set, and "~/". */
static const char *expanded(const char *path, kino_arena *arena)
{
    const char *done = "";
    for (const char *sign; (sign = strchr(path, '$'));) {
        const bool braced = sign[1] == '{';
        const char *name = sign + 1 + braced, *end = name + strspn(name, WORD_LETTERS);
        const char *value = !braced || *end == '}' ? getenv(kino_copy_text(arena, name, end - name)) : NULL;
        done = kino_format(arena, "%s%.*s%s", done, (int)(sign - path), path, value ? value : "$");
        path = value ? end + braced : sign + 1;
    }
    return kino_absolute_path(arena, kino_format(arena, "%s%s", done, path));
}

/* One word, so that it cannot add a header. */
static const char *first_word(const char *text, kino_arena *arena)
{
    text += strspn(text, BLANKS);
    return *text ? kino_copy_text(arena, text, strcspn(text, BLANKS)) : NULL;
}

static const char *token(const char *home, kino_arena *arena)
{
    if (is_on(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN", "")))
        return NULL;
    const char *given = first_word(variable("HF_TOKEN", variable("HUGGING_FACE_HUB_TOKEN", "")), arena);
    const char *path = expanded(variable("HF_TOKEN_PATH", kino_join_path(arena, home, "token")), arena);
    kino_bytes saved;
    kino_error ignored;
    return given || !kino_read_text(path, arena, &saved, &ignored) ? given : first_word(saved.data, arena);
}

/* An owner, a model, or a revision. "--" joins them in the cache. */
static bool is_part(const char *part, const char *letters)
{
    const size_t length = strlen(part);
    return length && length <= LONGEST_PART && strspn(part, letters) == length && strchr(WORD_LETTERS, *part) &&
           strchr(WORD_LETTERS, part[length - 1]) && !strstr(part, "..") && !strstr(part, "--");
}

bool kino_hub_model_named(const char *source, kino_arena *arena, kino_hub_model *model)
{
    const char *at = strchrnul(source, '@'), *name = kino_copy_text(arena, source, at - source);
    const char *slash = strchr(name, '/'), *revision = *at ? at + 1 : "main";
    const char *owner = slash ? kino_copy_text(arena, name, slash - name) : NULL;
    if (!owner || !is_part(owner, WORD_LETTERS "-.") || !is_part(slash + 1, WORD_LETTERS "-.") ||
        !is_part(revision, WORD_LETTERS "-./"))
        return false;

    const char *user_cache = variable("XDG_CACHE_HOME", "~/.cache");
    const char *home = expanded(variable("HF_HOME", kino_join_path(arena, user_cache, "huggingface")), arena);
    const char *cache = expanded(
        variable("HF_HUB_CACHE", variable("HUGGINGFACE_HUB_CACHE", kino_join_path(arena, home, "hub"))), arena);
    char *endpoint = kino_format(arena, "%s", variable("HF_ENDPOINT", "https://huggingface.co"));
    for (char *end = endpoint + strlen(endpoint); end > endpoint && end[-1] == '/';)
        *--end = '\0';
    const char *own = kino_format(arena, "models--%s--%s", owner, slash + 1);
    *model = (kino_hub_model){
        .arena = arena,
        .name = name,
        .revision = revision,
        .folder = kino_join_path(arena, cache, own),
        .locks = kino_format(arena, "%s/.locks/%s", cache, own),
        .endpoint = endpoint,
        .token = token(home, arena),
        .offline = is_on(variable("HF_HUB_OFFLINE", variable("TRANSFORMERS_OFFLINE", ""))),
        .without_links = is_on(variable("HF_HUB_DISABLE_SYMLINKS", "")),
        .header_timeout = timeout("HF_HUB_ETAG_TIMEOUT"),
        .download_timeout = timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
    };
    return true;
}

bool kino_is_hub_hash(const char *text)
{
    const size_t length = text ? strspn(text, "0123456789abcdef") : 0;
    return (length == KINO_SHA1_DIGITS || length == KINO_SHA256_DIGITS) && !text[length];
}
