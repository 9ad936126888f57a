/* The values of a pickle while it is read. The memo lets them share each other, and even form cycles. */
#pragma once /* private to data/formats */

#include "data/formats/pickle.h"

#include <stdint.h>

typedef enum {
    KINO_PICKLED_NONE,
    KINO_PICKLED_BOOL,
    KINO_PICKLED_NUMBER,
    KINO_PICKLED_TEXT, /* or bytes */
    KINO_PICKLED_LIST, /* or a tuple or a set */
    KINO_PICKLED_DICT, /* its items are key, value, key, value, ... */
    KINO_PICKLED_GLOBAL,
    KINO_PICKLED_DTYPE, /* its text is NumPy's, such as "f8" */
    KINO_PICKLED_INERT, /* a class or a function, or what a call of one would make; its text is "module.name" */
} kino_pickled_kind;

typedef struct kino_pickled {
    kino_pickled_kind kind;
    bool big_endian; /* a dtype */
    bool taken;      /* bytes that an array has unfolded, which no second one may */
    bool entered;    /* by a walk that has not yet left it */
    double number;
    const char *text; /* a NUL follows its `size` bytes */
    size_t size;
    KINO_LIST(struct kino_pickled *) items;
    const struct kino_pickled *arguments; /* of an inert call */
    struct kino_pickled *state;           /* that an inert object would be given */

    /* Set once the value is part of the tree. */
    const cJSON *node;
    int height, weight;
} kino_pickled;

/* Pickles that lie one after another in some bytes, and may hold any objects. */
typedef struct {
    const char *at, *end;
    KINO_LIST(const kino_pickled *) references; /* the persistent ids so far, each a tuple that stands for itself */
} kino_inert_pickles;

/* Reads the next. Every class and call is inert, and becomes a list or a dict if it is then given items. */
bool kino_read_inert_pickle(kino_inert_pickles *pickles, kino_arena *arena, kino_pickled **root, kino_error *err);

uint64_t kino_little_endian(const char *bytes, size_t size);

/* The messages of these give the cause alone. */

/* A whole number in two's complement, lowest byte first. */
bool kino_pickled_integer(const char *bytes, size_t size, kino_pickled *out, kino_error *err);
/* Only a few names are known, and none is ever looked up outside this program. */
bool kino_pickled_global(const char *module, const char *name, kino_pickled *out, kino_error *err);
/* What Python would get by calling a known global. */
bool kino_pickled_call(const kino_pickled *global, const kino_pickled *arguments, kino_arena *arena, kino_pickled *out,
                       kino_error *err);
bool kino_pickled_set_state(kino_pickled *value, const kino_pickled *state, kino_arena *arena, kino_error *err);

/* The tree lies in `arena`, and shares the values' texts. */
const cJSON *kino_pickled_tree(kino_pickled *root, kino_arena *arena, kino_error *err);
