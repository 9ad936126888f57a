/* The values of a pickle while it is read. The memo lets them share each other, and even form cycles.
 * Messages give the cause alone. */
#pragma once /* private to data/formats */

#include "data/formats/pickle.h"
#include "data/formats/stored_array.h"

typedef enum {
    KINO_PICKLED_NONE,
    KINO_PICKLED_BOOL,
    KINO_PICKLED_NUMBER,
    KINO_PICKLED_TEXT,  /* or bytes */
    KINO_PICKLED_LIST,  /* or a tuple or a set */
    KINO_PICKLED_DICT,  /* its items are key, value, key, value, ... */
    KINO_PICKLED_INERT, /* a class or a function, or what a call of one would make; its text is "module.name" */
} kino_pickled_kind;

/* The few classes and functions that Python's containers and NumPy's arrays are written with. */
typedef enum {
    KINO_MAKES_UNKNOWN,
    KINO_MAKES_SET,
    KINO_MAKES_DICT,
    KINO_MAKES_BYTES,
    KINO_MAKES_TYPE,
    KINO_MAKES_SCALAR,
    KINO_MAKES_ARRAY,
    KINO_MAKES_ARRAY_FROM_BUFFER,
} kino_constructor;

typedef struct kino_pickled {
    kino_pickled_kind kind;
    kino_constructor constructor; /* of an inert value */
    bool entered;                 /* by a walk that has not yet left it */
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
bool kino_check_exact(double whole, kino_error *err);

/* Item `place` of a tuple or a list; None if there is none, so that a damaged pickle needs few checks. */
const kino_pickled *kino_pickled_item(const kino_pickled *list, size_t place);
/* Whether its text is this. */
bool kino_pickled_is(const kino_pickled *value, const char *text);
/* The lengths or the strides of some axes, from a tuple. */
bool kino_pickled_axes(const kino_pickled *tuple, kino_array *axes, kino_error *err);

kino_constructor kino_constructor_called(const char *global);

/* Whether it is a NumPy array, or a NumPy scalar, which is one without axes. */
bool kino_is_pickled_array(const kino_pickled *value);
bool kino_pickled_array(const kino_pickled *value, kino_arena *arena, kino_stored_array *out, kino_error *err);

/* The tree lies in `arena`, and shares the values' texts. */
const cJSON *kino_pickled_tree(kino_pickled *root, kino_arena *arena, kino_error *err);
