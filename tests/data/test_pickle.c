/* Pickles of plain data. */
#include "data/formats/pickle.h"
#include "kino/base.h"
#include "support/support.h"

#include <string.h>

#define BYTES(literal) ((kino_bytes){(char *)(literal), sizeof(literal) - 1})

/* Python's pickles, in protocols 2 and 5, of
 *     shared = [1, -2, 70000, -2**40, 0.5, None, True]
 *     {"a": shared, "b": (shared, {"é"}, frozenset([3])), 7: OrderedDict(x=()), "d": defaultdict(list),
 *      "n": [np.float64(0.25), np.float32(-1.5), np.int64(-200), np.str_("id")]} */
static const char PROTOCOL_2[] =
    "\200\002}q\000(X\001\000\000\000aq\001]q\002(K\001J\376\377\377\377Jp\021\001\000\212\006\000\000\000\000\000"
    "\377G\077\340\000\000\000\000\000\000N\210eX\001\000\000\000bq\003h\002c__builtin__\012set\012q\004]q\005X\002"
    "\000\000\000\303\251q\006a\205q\007Rq\010c__builtin__\012frozenset\012q\011]q\012K\003a\205q\013Rq\014\207q\015K"
    "\007ccollections\012OrderedDict\012q\016)Rq\017X\001\000\000\000xq\020)sX\001\000\000\000dq\021ccollections\012d"
    "efaultdict\012q\022c__builtin__\012list\012q\023\205q\024Rq\025X\001\000\000\000nq\026]q\027(cnumpy._core.multia"
    "rray\012scalar\012q\030cnumpy\012dtype\012q\031X\002\000\000\000f8q\032\211\210\207q\033Rq\034(K\003X\001\000"
    "\000\000<q\035NNNJ\377\377\377\377J\377\377\377\377K\000tq\036bc_codecs\012encode\012q\037X\011\000\000\000\000"
    "\000\000\000\000\000\303\220\077q X\006\000\000\000latin1q!\206q\042Rq#\206q$Rq%h\030h\031X\002\000\000\000f4q&"
    "\211\210\207q'Rq((K\003h\035NNNJ\377\377\377\377J\377\377\377\377K\000tq)bh\037X\006\000\000\000\000\000\303\200"
    "\302\277q*h!\206q+Rq,\206q-Rq.h\030h\031X\002\000\000\000i8q/\211\210\207q0Rq1(K\003h\035NNNJ\377\377\377\377J"
    "\377\377\377\377K\000tq2bh\037X\017\000\000\0008\303\277\303\277\303\277\303\277\303\277\303\277\303\277q3h!\206"
    "q4Rq5\206q6Rq7h\030h\031X\002\000\000\000U2q8\211\210\207q9Rq:(K\003h\035NNNK\010K\004K\010tq;bh\037X\010\000"
    "\000\000i\000\000\000d\000\000\000q<h!\206q=Rq>\206q\077Rq@eu.";
static const char PROTOCOL_5[] =
    "\200\005\225\253\001\000\000\000\000\000\000}\224(\214\001a\224]\224(K\001J\376\377\377\377Jp\021\001\000\212"
    "\006\000\000\000\000\000\377G\077\340\000\000\000\000\000\000N\210e\214\001b\224h\002\217\224(\214\002\303\251"
    "\224\220(K\003\221\224\207\224K\007\214\013collections\224\214\013OrderedDict\224\223\224)R\224\214\001x\224)s"
    "\214\001d\224\214\013collections\224\214\013defaultdict\224\223\224\214\010builtins\224\214\004list\224\223\224"
    "\205\224R\224\214\001n\224]\224(\214\026numpy._core.multiarray\224\214\006scalar\224\223\224\214\005numpy\224"
    "\214\005dtype\224\223\224\214\002f8\224\211\210\207\224R\224(K\003\214\001<\224NNNJ\377\377\377\377J\377\377\377"
    "\377K\000t\224bC\010\000\000\000\000\000\000\320\077\224\206\224R\224h\032h\035\214\002f4\224\211\210\207\224R"
    "\224(K\003h!NNNJ\377\377\377\377J\377\377\377\377K\000t\224bC\004\000\000\300\277\224\206\224R\224h\032h\035\214"
    "\002i8\224\211\210\207\224R\224(K\003h!NNNJ\377\377\377\377J\377\377\377\377K\000t\224bC\0108\377\377\377\377"
    "\377\377\377\224\206\224R\224h\032h\035\214\002U2\224\211\210\207\224R\224(K\003h!NNNK\010K\004K\010t\224bC\010i"
    "\000\000\000d\000\000\000\224\206\224R\224eu.";
static const char AS_JSON[] = "{\"a\":[1,-2,70000,-1099511627776,0.5,null,true],"
                              "\"b\":[[1,-2,70000,-1099511627776,0.5,null,true],[\"é\"],[3]],"
                              "\"7\":{\"x\":[]},\"d\":{},\"n\":[0.25,-1.5,-200,\"id\"]}";

static kino_json json;

static bool read_pickle(kino_bytes bytes)
{
    return kino_pickle_or_json_read(scratch_bytes("data.pkl", bytes.data, bytes.size), arena, &json, &err);
}

TEST(a_pickle_gives_the_tree_of_its_json)
{
    assert_ok(read_pickle(BYTES(PROTOCOL_2)));
    assert_string_equal(kino_json_text(json.root, false, arena), AS_JSON);
    assert_ok(read_pickle(BYTES(PROTOCOL_5)));
    assert_string_equal(kino_json_text(json.root, false, arena), AS_JSON);
}

TEST(classes_and_functions_are_refused_by_name)
{
    assert_fails(read_pickle(BYTES("\200\002cdatetime\ndate\n)R.")), "data.pkl: byte 2: needs datetime.date");
    assert_fails(read_pickle(BYTES("\200\004\214\004math\214\004sqrt\223.")), "needs math.sqrt");
    assert_fails(read_pickle(BYTES("\200\002cbuiltins\nset\n.")), "holds a class, a function or a dtype");
    assert_fails(read_pickle(BYTES("\200\002])\201.")), "opcode 0x81 builds no plain data");
    assert_fails(read_pickle(BYTES("(lp0\n.")), "is not a pickle of protocol 2 to 5");
}

TEST(what_json_cannot_hold_is_refused)
{
    assert_fails(read_pickle(BYTES("\200\002]q\000h\000a.")), "contains itself");
    assert_fails(read_pickle(BYTES("\200\002})K\001s.")), "neither a string nor a number");
    assert_fails(read_pickle(BYTES("\200\002\212\010\001\000\000\000\000\000\000\020.")), "2^53");
    assert_fails(read_pickle(BYTES("\200\003C\003a\000b.")), "binary data");
}

/* Level n is a pair of level n - 1. */
static kino_bytes doubling(int levels)
{
    const char *text = "\200\002N";
    for (int level = 0; level < levels; level++)
        text = kino_format(arena, "%sq\001h\001\206", text);
    return (kino_bytes){kino_format(arena, "%s.", text), strlen(text) + 1};
}

TEST(sharing_and_nesting_are_limited)
{
    assert_ok(read_pickle(doubling(20)));
    assert_fails(read_pickle(doubling(40)), "unfolds into over 8388608 values");
    char deep[1003] = "\200\002N";
    memset(deep + 3, '\205', 999);
    deep[1002] = '.';
    assert_fails(read_pickle((kino_bytes){deep, sizeof deep}), "nests over 64 deep");
    assert_fails(read_pickle(BYTES("\200\002Nr\377\377\377\177.")), "the memo has a gap");
}

TEST(a_cut_or_garbled_pickle_never_crashes)
{
    kino_random random = kino_random_stream(6, "pickle", 0);
    const char *path = scratch_path("data.pkl");
    for (size_t trial = 0; trial < 1500; trial++) {
        const kino_bytes whole = trial % 2 ? BYTES(PROTOCOL_2) : BYTES(PROTOCOL_5);
        char *bytes = kino_copy(arena, whole.data, whole.size, 1);
        const bool cut = trial / 2 < whole.size;
        if (!cut)
            bytes[kino_random_below(&random, whole.size)] = whole.data[kino_random_below(&random, whole.size)];
        remove(path); /* quicker than cutting a file short */
        FILE *file = fopen(path, "wb");
        assert_non_null(file);
        fwrite(bytes, 1, cut ? trial / 2 : whole.size, file);
        fclose(file);
        if (kino_pickle_or_json_read(path, arena, &json, &err))
            assert_true(!cut && kino_json_text(json.root, false, arena));
        else
            assert_contains(err.message, "data.pkl: ");
    }
}

TEST(a_numpy_matrix_becomes_lists)
{
    /* {"a": np.array([[1, -2.5], [0.25, 8]], dtype="f2")} */
    char pickle[] =
        "\200\004\225\232\000\000\000\000\000\000\000}\224\214\001a\224\214\026numpy._core.multiarray\224\214\014_"
        "reconstruct\224\223\224\214\005numpy\224\214\007ndarray\224\223\224K\000\205\224C\001b\224\207\224R\224("
        "K\001K\002K\002\206\224h\005\214\005dtype\224\223\224\214\002f2\224\211\210\207\224R\224(K\003\214\001<"
        "\224NNNJ\377\377\377\377J\377\377\377\377K\000t\224b\211C\010\000<\000\301\0004\000H\224t\224bs.";
    assert_ok(kino_pickle_or_json_read(scratch_bytes("a.pkl", pickle, sizeof pickle - 1), arena, &json, &err));
    assert_string_equal(kino_json_text(json.root, false, arena), "{\"a\":[[1,-2.5],[0.25,8]]}");
    ((char *)memmem(pickle, sizeof pickle, "K\2K\2", 4))[1] = 3;
    assert_fails(kino_pickle_or_json_read(scratch_bytes("a.pkl", pickle, sizeof pickle - 1), arena, &json, &err),
                 "damaged");
}

RUN_TESTS(CASE(a_pickle_gives_the_tree_of_its_json), CASE(classes_and_functions_are_refused_by_name),
          CASE(what_json_cannot_hold_is_refused), CASE(sharing_and_nesting_are_limited),
          CASE(a_cut_or_garbled_pickle_never_crashes), CASE(a_numpy_matrix_becomes_lists))
