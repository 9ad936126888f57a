/* A pickle is a program for a stack machine. This machine builds plain data, and only notes what a call would be. */
#include "base/files.h"
#include "data/formats/pickle_value.h"

#include <assert.h>
#include <string.h>

/* clang-format off */
enum opcode {
    PROTO = 0x80, FRAME = 0x95, STOP = '.', MARK = '(', POP = '0', POP_MARK = '1',
    NONE = 'N', NEWTRUE = 0x88, NEWFALSE = 0x89, BINFLOAT = 'G',
    BININT1 = 'K', BININT2 = 'M', BININT = 'J', LONG1 = 0x8a,
    SHORT_BINUNICODE = 0x8c, BINUNICODE = 'X', BINUNICODE8 = 0x8d,
    SHORT_BINBYTES = 'C', BINBYTES = 'B', BINBYTES8 = 0x8e, SHORT_BINSTRING = 'U', BINSTRING = 'T',
    BYTEARRAY8 = 0x96,
    EMPTY_LIST = ']', EMPTY_SET = 0x8f, EMPTY_DICT = '}', FROZENSET = 0x91,
    EMPTY_TUPLE = ')', TUPLE1 = 0x85, TUPLE2 = 0x86, TUPLE3 = 0x87, TUPLE = 't',
    APPEND = 'a', APPENDS = 'e', ADDITEMS = 0x90, SETITEM = 's', SETITEMS = 'u',
    MEMOIZE = 0x94, BINPUT = 'q', LONG_BINPUT = 'r', BINGET = 'h', LONG_BINGET = 'j',
    GLOBAL = 'c', STACK_GLOBAL = 0x93, REDUCE = 'R', BUILD = 'b',
    NEWOBJ = 0x81, NEWOBJ_EX = 0x92, BINPERSID = 'Q',
};

/* The bytes of the unsigned number that follows an opcode: a value, a length or a place in the memo. */
static const uint8_t argument_bytes[256] = {
    [BYTEARRAY8] = 8, [PROTO] = 1, [FRAME] = 8, [BINFLOAT] = 8, [BININT1] = 1, [BININT2] = 2, [BININT] = 4, [LONG1] = 1,
    [SHORT_BINUNICODE] = 1, [BINUNICODE] = 4, [BINUNICODE8] = 8,
    [SHORT_BINBYTES] = 1, [BINBYTES] = 4, [BINBYTES8] = 8, [SHORT_BINSTRING] = 1, [BINSTRING] = 4,
    [BINPUT] = 1, [LONG_BINPUT] = 4, [BINGET] = 1, [LONG_BINGET] = 4,
};
/* clang-format on */

typedef struct {
    const char *at, *end;
    KINO_LIST(kino_pickled *) stack, memo;
    KINO_LIST(size_t) marks;
    size_t work;                 /* values made and items stored */
    kino_arena *arena, *scratch; /* texts outlive the machine */
    kino_inert_pickles *inert;   /* NULL if only plain data may be read */
    kino_error *err;
} machine;

static bool damaged(const machine *m, const char *how) { return kino_fail(m->err, "%s; the pickle is damaged", how); }

static bool take_bytes(machine *m, uint64_t size, const char **bytes)
{
    if (size > (uint64_t)(m->end - m->at))
        return damaged(m, "the file ends too early");
    *bytes = m->at;
    m->at += size;
    return true;
}

static bool take_line(machine *m, const char **line)
{
    const char *newline = memchr(m->at, '\n', m->end - m->at);
    const size_t length = (newline ? newline : m->end) - m->at;
    if (!take_bytes(m, length + 1, line))
        return false;
    *line = kino_copy_text(m->scratch, *line, length);
    return true;
}

static bool charge(machine *m, size_t work)
{
    m->work += work;
    return m->work <= (size_t)2 * KINO_PICKLE_MAX_VALUES ||
           kino_fail(m->err, "holds over %d values", KINO_PICKLE_MAX_VALUES);
}

static bool push(machine *m, kino_pickled value)
{
    KINO_PUSH(m->scratch, &m->stack, kino_copy(m->scratch, &value, 1, sizeof value));
    return charge(m, 1);
}

/* Whether `count` values lie above the last mark. */
static bool has(const machine *m, size_t count)
{
    return m->stack.count - (m->marks.count ? m->marks.items[m->marks.count - 1] : 0) >= count ||
           damaged(m, "an opcode lacks its operands");
}

static kino_pickled *top(const machine *m) { return m->stack.items[m->stack.count - 1]; }
static kino_pickled *pop(machine *m) { return m->stack.items[--m->stack.count]; }

/* Removes the last mark, and gives the number of values that were above it. */
static bool unmark(machine *m, size_t *count)
{
    if (!m->marks.count)
        return damaged(m, "an opcode lacks its mark");
    *count = m->stack.count - m->marks.items[--m->marks.count];
    return true;
}

static bool move_items(machine *m, size_t count, kino_pickled *container)
{
    m->stack.count -= count;
    for (size_t i = 0; i < count; i++)
        KINO_PUSH(m->scratch, &container->items, m->stack.items[m->stack.count + i]);
    return charge(m, count);
}

static bool push_tuple(machine *m, size_t count)
{
    kino_pickled tuple = {.kind = KINO_PICKLED_LIST};
    return has(m, count) && move_items(m, count, &tuple) && push(m, tuple);
}

/* Moves the top `count` values into the container below them. */
static bool extend(machine *m, size_t count, kino_pickled_kind kind)
{
    if (!has(m, count + 1))
        return false;
    assert(m->stack.items);
    kino_pickled *container = m->stack.items[m->stack.count - count - 1];
    if (container->kind == KINO_PICKLED_INERT)
        container->kind = kind;
    if (container->kind != kind || (kind == KINO_PICKLED_DICT && count % 2))
        return damaged(m, "items do not fit their container");
    return move_items(m, count, container);
}

/* Python numbers its memo without gaps, from 0, or from 1 in Python 2. */
static bool remember(machine *m, uint64_t place)
{
    if (place > m->memo.count + 1)
        return damaged(m, "the memo has a gap");
    while (m->memo.count <= place)
        KINO_PUSH(m->scratch, &m->memo, NULL);
    if (!has(m, 1))
        return false;
    m->memo.items[place] = top(m);
    return true;
}

static bool recall(machine *m, uint64_t place)
{
    if (place >= m->memo.count || !m->memo.items[place])
        return damaged(m, "a reference leads nowhere");
    KINO_PUSH(m->scratch, &m->stack, m->memo.items[place]);
    return true;
}

static bool push_text(machine *m, uint64_t size)
{
    const char *bytes;
    return take_bytes(m, size, &bytes) &&
           push(m, (kino_pickled){KINO_PICKLED_TEXT, .text = kino_copy_text(m->arena, bytes, size), .size = size});
}

static bool push_number(machine *m, double number)
{
    return push(m, (kino_pickled){KINO_PICKLED_NUMBER, .number = number});
}

static bool push_float(machine *m, uint64_t swapped)
{
    double number;
    memcpy(&number, &(uint64_t){__builtin_bswap64(swapped)}, sizeof number);
    return push_number(m, number);
}

static bool push_long(machine *m, uint64_t size)
{
    const char *bytes;
    if (!take_bytes(m, size, &bytes))
        return false;
    double number = size ? (signed char)bytes[--size] : 0; /* two's complement, lowest byte first */
    while (size--)
        number = 256 * number + (unsigned char)bytes[size];
    if (kino_check_exact(number, m->err))
        return push_number(m, number);
    return m->inert && push(m, (kino_pickled){KINO_PICKLED_INERT, .text = "builtins.int"});
}

static bool push_global(machine *m, bool named_on_stack)
{
    const char *module, *name;
    if (named_on_stack ? !has(m, 2) : !take_line(m, &module) || !take_line(m, &name))
        return false;
    if (named_on_stack) {
        name = pop(m)->text;
        module = pop(m)->text;
    }
    if (!module || !name)
        return damaged(m, "a global has no name");
    const char *global = kino_format(m->scratch, "%.80s.%.80s", module, name);
    const kino_constructor constructor = kino_constructor_called(global);
    if (!m->inert && constructor == KINO_MAKES_UNKNOWN)
        return kino_fail(
            m->err,
            "needs %s, but only plain data is read: dicts, lists, tuples, sets, strings, numbers and NumPy's arrays",
            global);
    return push(m, (kino_pickled){KINO_PICKLED_INERT, constructor, .text = global});
}

static bool call(machine *m)
{
    const kino_pickled *arguments = pop(m), *global = pop(m);
    return push(m, (kino_pickled){KINO_PICKLED_INERT, global->constructor,
                                  .text = global->text ? global->text : "object", .arguments = arguments});
}

static bool set_state(machine *m)
{
    kino_pickled *state = pop(m);
    top(m)->state = state;
    return true;
}

static bool note_reference(machine *m)
{
    KINO_PUSH(m->arena, &m->inert->references, top(m));
    return charge(m, 1);
}

static bool drop(machine *m, size_t count)
{
    m->stack.count -= count;
    return true;
}

static bool mark(machine *m)
{
    KINO_PUSH(m->scratch, &m->marks, m->stack.count);
    return true;
}

static bool execute(machine *m, enum opcode opcode, uint64_t argument)
{
    size_t count;
    /* clang-format off */
    switch (opcode) {
    case PROTO: return (argument >= 2 && argument <= 5) || kino_fail(m->err, "protocol %d is not read", (int)argument);
    case FRAME: return true;
    case MARK: return mark(m);
    case POP: return has(m, 1) && drop(m, 1);
    case POP_MARK: return unmark(m, &count) && drop(m, count);

    case NONE: return push(m, (kino_pickled){.kind = KINO_PICKLED_NONE});
    case NEWTRUE: case NEWFALSE: return push(m, (kino_pickled){KINO_PICKLED_BOOL, .number = opcode == NEWTRUE});
    case BININT1: case BININT2: case BININT: return push_number(m, (int32_t)argument);
    case LONG1: return push_long(m, argument);
    case BINFLOAT: return push_float(m, argument);
    case SHORT_BINUNICODE: case BINUNICODE: case BINUNICODE8: case SHORT_BINBYTES: case BINBYTES: case BINBYTES8:
    case SHORT_BINSTRING: case BINSTRING: case BYTEARRAY8: return push_text(m, argument);

    case EMPTY_LIST: case EMPTY_SET: case EMPTY_TUPLE: return push_tuple(m, 0);
    case EMPTY_DICT: return push(m, (kino_pickled){.kind = KINO_PICKLED_DICT});
    case TUPLE1: case TUPLE2: case TUPLE3: return push_tuple(m, opcode - TUPLE1 + 1);
    case TUPLE: case FROZENSET: return unmark(m, &count) && push_tuple(m, count);
    case APPEND: return extend(m, 1, KINO_PICKLED_LIST);
    case APPENDS: case ADDITEMS: return unmark(m, &count) && extend(m, count, KINO_PICKLED_LIST);
    case SETITEM: return extend(m, 2, KINO_PICKLED_DICT);
    case SETITEMS: return unmark(m, &count) && extend(m, count, KINO_PICKLED_DICT);

    case MEMOIZE: return remember(m, m->memo.count);
    case BINPUT: case LONG_BINPUT: return remember(m, argument);
    case BINGET: case LONG_BINGET: return recall(m, argument);

    case GLOBAL: case STACK_GLOBAL: return push_global(m, opcode == STACK_GLOBAL);
    case REDUCE: return has(m, 2) && call(m);
    case BUILD: return has(m, 2) && set_state(m);
    case NEWOBJ: if (m->inert) return has(m, 2) && call(m); break;
    case NEWOBJ_EX: if (m->inert) return has(m, 3) && drop(m, 1) && call(m); break;
    case BINPERSID: if (m->inert) return has(m, 1) && note_reference(m); break;
    default: break;
    }
    /* clang-format on */
    return kino_fail(m->err, "opcode 0x%02x builds no plain data", opcode);
}

static bool step(machine *m)
{
    const char *opcode, *argument;
    if (!take_bytes(m, 1, &opcode))
        return false;
    const size_t size = argument_bytes[(uint8_t)*opcode];
    if (KINO_MAX(KINO_MAX(m->stack.count, m->marks.count), m->memo.count) > KINO_PICKLE_MAX_VALUES)
        return kino_fail(m->err, "holds over %d values", KINO_PICKLE_MAX_VALUES);
    return take_bytes(m, size, &argument) && execute(m, (uint8_t)*opcode, kino_little_endian(argument, size));
}

static bool run(machine *m)
{
    const char *start = m->at;
    while (m->at == m->end || *m->at != STOP) {
        const size_t offset = m->at - start;
        if (!step(m))
            return kino_fail_at(m->err, "byte %zu", offset);
    }
    m->at++;
    return has(m, 1);
}

bool kino_read_inert_pickle(kino_inert_pickles *pickles, kino_arena *arena, kino_pickled **root, kino_error *err)
{
    machine m = {
        .at = pickles->at, .end = pickles->end, .arena = arena, .scratch = arena, .inert = pickles, .err = err};
    if (!run(&m))
        return false;
    pickles->at = m.at;
    *root = top(&m);
    return true;
}

static bool read_pickle(const char *path, kino_arena *arena, kino_json *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    if (!kino_read_file(path, &scratch, &file, err))
        return false;
    if ((uint8_t)file.data[0] != PROTO)
        return kino_fail(err, "%s: is not a pickle of protocol 2 to 5", path);
    machine m = {.at = file.data, .end = file.data + file.size, .arena = arena, .scratch = &scratch, .err = err};
    *out = (kino_json){.path = kino_format(arena, "%s", path)};
    out->root = run(&m) ? kino_pickled_tree(top(&m), arena, err) : NULL;
    return out->root || kino_fail_at(err, "%s", path);
}

bool kino_pickle_or_json_read(const char *path, kino_arena *arena, kino_json *out, kino_error *err)
{
    const bool pickled = kino_has_any_extension(path, KINO_PICKLE_EXTENSIONS);
    return pickled ? read_pickle(path, arena, out, err) : kino_json_read(path, arena, out, err);
}
