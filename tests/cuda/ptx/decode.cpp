/* What each instruction does, as the PTX ISA defines it. */
#include "ptx.h"

#include <cmath>
#include <cstring>
#include <cuda_bf16.h>
#include <type_traits>

namespace ptx
{
namespace
{

using action = decltype(instruction::execute);

template <class T> T value_of(uint64_t bits)
{
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A signed value fills a wider register with its sign. */
template <class T> uint64_t bits_of(T value)
{
    if constexpr (std::is_integral_v<T>)
        return (uint64_t)value;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

/* The first operand is f of the others, which have the types In. */
template <class... In, class F, size_t... I> action lanewise(F f, std::index_sequence<I...>)
{
    return [f](warp &w, const instruction &it) {
        slot &out = w.to(it.operands[0]);
        const slot *in[] = {&w.from(it.operands[I + 1])...};
        w.for_lanes([&](int lane) { out.lanes[lane] = bits_of(f(value_of<In>(in[I]->lanes[lane])...)); });
    };
}
template <class... In, class F> action lanewise(F f) { return lanewise<In...>(f, std::index_sequence_for<In...>()); }

/* The modifier that many places from the last. */
std::string modifier(const instruction &it, int back)
{
    std::string name = it.name;
    while (back-- > 0)
        name.erase(name.rfind('.'));
    return name.substr(name.rfind('.') + 1);
}

/* Calls make with a value of the type that a modifier names. */
template <class Make> action with_type(const std::string &type, Make make)
{
    const std::string size = type.substr(1);
    if (type == "pred")
        return make(uint8_t{});
    if (type[0] == 'f')
        return size == "32" ? make(float{}) : size == "64" ? make(double{}) : nullptr;
    if (type[0] == 's')
        return size == "64"   ? make(int64_t{})
               : size == "32" ? make(int32_t{})
               : size == "16" ? make(int16_t{})
                              : make(int8_t{});
    return size == "64"   ? make(uint64_t{})
           : size == "32" ? make(uint32_t{})
           : size == "16" ? make(uint16_t{})
                          : make(uint8_t{});
}

template <class T> action floating(const instruction &it)
{
    if (it.has("approx") || it.has("ftz") || it.has("sat"))
        return nullptr;
    const std::map<std::string, action> known = {
        {"add", lanewise<T, T>([](T a, T b) { return a + b; })},
        {"sub", lanewise<T, T>([](T a, T b) { return a - b; })},
        {"mul", lanewise<T, T>([](T a, T b) { return a * b; })},
        {"div", lanewise<T, T>([](T a, T b) { return a / b; })},
        {"min", lanewise<T, T>([](T a, T b) { return std::fmin(a, b); })},
        {"max", lanewise<T, T>([](T a, T b) { return std::fmax(a, b); })},
        {"fma", lanewise<T, T, T>([](T a, T b, T c) { return std::fma(a, b, c); })},
        {"neg", lanewise<T>([](T a) { return -a; })},
        {"abs", lanewise<T>([](T a) { return std::fabs(a); })},
        {"rcp", lanewise<T>([](T a) { return 1 / a; })},
        {"sqrt", lanewise<T>([](T a) { return std::sqrt(a); })},
    };
    const auto found = known.find(it.name.substr(0, it.name.find('.')));
    return found == known.end() || it.has("NaN") ? nullptr : found->second;
}

/* Sums wrap, so they are worked out in 128 bits and cut. */
template <class T> action integer(const instruction &it)
{
    using wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
    constexpr uint32_t BITS = 8 * sizeof(T);
    const int shift = it.has("hi") ? BITS : 0;
    if (it.has("wide") && it.has("mad"))
        return lanewise<T, T, uint64_t>([](wide a, wide b, uint64_t c) { return (uint64_t)(a * b) + c; });
    if (it.has("wide"))
        return lanewise<T, T>([](wide a, wide b) { return (uint64_t)(a * b); });
    if (it.has("not") && it.has("pred"))
        return lanewise<T>([](T a) { return !a; });
    const std::map<std::string, action> known = {
        {"add", lanewise<T, T>([](wide a, wide b) { return (T)(a + b); })},
        {"sub", lanewise<T, T>([](wide a, wide b) { return (T)(a - b); })},
        {"mul", lanewise<T, T>([shift](wide a, wide b) { return (T)(a * b >> shift); })},
        {"mad", lanewise<T, T, T>([shift](wide a, wide b, wide c) { return (T)((a * b >> shift) + c); })},
        {"div", lanewise<T, T>([](wide a, wide b) { return (T)(b ? a / b : -1); })},
        {"rem", lanewise<T, T>([](wide a, wide b) { return (T)(b ? a % b : -1); })},
        {"min", lanewise<T, T>([](T a, T b) { return std::min(a, b); })},
        {"max", lanewise<T, T>([](T a, T b) { return std::max(a, b); })},
        {"and", lanewise<T, T>([](T a, T b) { return (T)(a & b); })},
        {"or", lanewise<T, T>([](T a, T b) { return (T)(a | b); })},
        {"xor", lanewise<T, T>([](T a, T b) { return (T)(a ^ b); })},
        {"not", lanewise<T>([](T a) { return (T)~a; })},
        {"neg", lanewise<T>([](wide a) { return (T)-a; })},
        {"shl",
         lanewise<T, uint32_t>([](T a, uint32_t by) { return (T)((unsigned __int128)a << std::min(by, +BITS)); })},
        {"shr", lanewise<T, uint32_t>([](wide a, uint32_t by) { return (T)(a >> std::min(by, +BITS)); })},
        {"bfe", lanewise<T, uint8_t, uint8_t>([](T a, int first, int count) {
             return (T)((wide)((unsigned __int128)a << (128 - first - count)) >> (128 - count));
         })},
        {"bfi", lanewise<T, T, uint8_t, uint8_t>([](T field, T into, int first, int count) {
             const wide mask = (((wide)1 << count) - 1) << first;
             return (T)((into & ~mask) | ((unsigned __int128)field << first & mask));
         })},
    };
    const auto found = known.find(it.name.substr(0, it.name.find('.')));
    return found == known.end() || it.has("cc") || it.has("sat") ? nullptr : found->second;
}

/* A comparison is the outcomes for which it holds. */
template <class T> action comparison(const instruction &it)
{
    enum { LESS = 1, EQUAL = 2, MORE = 4, UNORDERED = 8 };
    static const std::map<std::string, int> relations = {{"lt", LESS},
                                                         {"eq", EQUAL},
                                                         {"gt", MORE},
                                                         {"le", LESS | EQUAL},
                                                         {"ge", MORE | EQUAL},
                                                         {"ne", LESS | MORE},
                                                         {"num", LESS | EQUAL | MORE},
                                                         {"nan", UNORDERED}};
    const std::string name = modifier(it, 1);
    const bool or_unordered = name.size() == 3 && name[2] == 'u';
    const auto found = relations.find(or_unordered ? name.substr(0, 2) : name);
    if (found == relations.end() || it.operands[0].slots.size() > 1)
        return nullptr;
    const int holds = found->second | (or_unordered ? UNORDERED : 0);
    return lanewise<T, T>([holds](T a, T b) {
        return bool(holds & (a < b ? LESS : a == b ? EQUAL : a > b ? MORE : UNORDERED));
    });
}

uint32_t to_bf16(float x) { return __builtin_bit_cast(uint16_t, __float2bfloat16(x)); }

action conversion(const instruction &it)
{
    if (it.name == "cvt.rn.bf16x2.f32")
        return lanewise<float, float>([](float high, float low) { return to_bf16(high) << 16 | to_bf16(low); });
    if (it.name == "cvt.f32.bf16")
        return lanewise<uint16_t>([](uint32_t bits) { return bits << 16; });
    if (it.name == "cvt.rna.tf32.f32")
        return lanewise<float>([](float x) { return x == x ? standin::to_tf32(x) : x; });
    if (it.name == "cvt.rmi.f32.f32")
        return lanewise<float>([](float x) { return std::floor(x); });
    if (it.has("rmi") || it.has("rpi") || it.has("rni") || it.has("sat") || it.name.find("f16") != it.name.npos)
        return nullptr;
    return with_type(modifier(it, 0), [&](auto from) {
        return with_type(modifier(it, 1),
                         [](auto to) { return lanewise<decltype(from)>([](auto x) { return (decltype(to))x; }); });
    });
}

/* Packs a vector's parts into one register, or unpacks them. */
void move_parts(warp &w, const instruction &it)
{
    const operand &to = it.operands[0], &from = it.operands[1];
    const int parts = (int)std::max(to.slots.size(), from.slots.size()), bits = (it.has("b64") ? 64 : 32) / parts;
    w.for_lanes([&](int lane) {
        uint64_t whole = 0;
        for (size_t i = 0; i < from.slots.size(); i++)
            whole |=
                (from.slots.size() > 1 ? w.from(from, i).lanes[lane] & ((1UL << bits) - 1) : w.from(from).lanes[lane])
                << i * bits;
        for (size_t i = 0; i < to.slots.size(); i++)
            w.to(to, i).lanes[lane] = whole >> i * bits;
    });
}

enum space { SHARED, GLOBAL, ARGUMENT, GENERIC };

space space_of(const instruction &it)
{
    return it.has("shared") ? SHARED : it.has("global") ? GLOBAL : it.has("param") ? ARGUMENT : GENERIC;
}

/* Shared addresses are offsets of 32 bits; all others are the host's own. */
char *place(const warp &w, space in, uint64_t address, size_t bytes)
{
    char *shared = w.own_block->shared;
    char *start = in == SHARED ? shared + (uint32_t)address : (char *)address;
    const auto within = [&](const void *first, size_t size) {
        return start >= first && start + bytes <= (const char *)first + size;
    };
    const bool inside = ((in == SHARED || in == GENERIC) && within(shared, w.own_block->shared_bytes)) ||
                        ((in == ARGUMENT || in == GENERIC) &&
                         within((char *)w.registers[ARGUMENTS].lanes[0], w.program->argument_bytes)) ||
                        ((in == GLOBAL || in == GENERIC) && standin::is_reachable(start, bytes));
    if (!inside || (uintptr_t)start % bytes)
        fail(inside ? "an access is misaligned" : "an access is outside its memory");
    return start;
}

char *place(const warp &w, space in, const operand &at, int lane, size_t bytes)
{
    return place(w, in, w.from(at).lanes[lane] + at.offset, bytes);
}

template <class T> action transfer(const instruction &it)
{
    return [in = space_of(it), loads = it.has("ld")](warp &w, const instruction &own) {
        const operand &values = own.operands[!loads];
        w.for_lanes([&](int lane) {
            T *memory = (T *)place(w, in, own.operands[loads], lane, sizeof(T) * values.slots.size());
            for (size_t i = 0; i < values.slots.size(); i++)
                if (loads)
                    w.to(values, i).lanes[lane] = bits_of(memory[i]);
                else
                    memory[i] = value_of<T>(w.from(values, i).lanes[lane]);
        });
    };
}

void shuffle(warp &w, const instruction &it)
{
    const slot values = w.from(it.operands[1]);
    w.for_lanes(
        [&](int lane) { w.to(it.operands[0]).lanes[lane] = values.lanes[lane ^ w.from(it.operands[2]).lanes[0]]; });
}

/* Which lane has which value of a fragment is unspecified. Here the lanes share its words in the order of its lines in
 * memory, so a load and a product that disagree about the layout give wrong numbers. */
action move_fragment(const instruction &it)
{
    const bool loads = it.has("load"), along_depth = loads && it.has("a") == it.has("row");
    const int value_bytes = it.has("bf16") ? 2 : 4, line_words = along_depth ? 8 : 4 * value_bytes;
    return [=, in = space_of(it)](warp &w, const instruction &own) {
        const operand &fragment = own.operands[!loads], &address = own.operands[loads];
        const int words = (int)fragment.slots.size();
        const uint64_t pitch = (uint32_t)w.from(own.operands[2]).lanes[0] * value_bytes;
        w.for_lanes([&](int lane) {
            const int word = lane * words;
            const uint64_t line = w.from(address).lanes[lane] + address.offset + word / line_words * pitch;
            uint32_t *memory = (uint32_t *)place(w, in, line + 4 * (word % line_words), 4 * words);
            for (int i = 0; i < words; i++)
                if (loads)
                    w.to(fragment, i).lanes[lane] = memory[i];
                else
                    memory[i] = (uint32_t)w.from(fragment, i).lanes[lane];
        });
    };
}

/* A fragment's values in the order of its lines. */
std::vector<float> fragment_of(const warp &w, const operand &fragment, bool half, uint32_t used_bits)
{
    std::vector<float> values;
    for (int lane = 0; lane < WARP; lane++)
        for (size_t i = 0; i < fragment.slots.size(); i++) {
            const uint32_t word = (uint32_t)w.from(fragment, i).lanes[lane];
            if (half)
                values.push_back(value_of<float>(word << 16));
            values.push_back(value_of<float>(word & used_bits));
        }
    return values;
}

action multiply_fragments(const instruction &it)
{
    enum { SIDE = 16 };
    const bool half = it.has("bf16"), a_by_rows = it.has("aligned.row"),
               b_by_rows = it.has("row.row") || it.has("col.row");
    return [=](warp &w, const instruction &own) {
        const uint32_t used_bits = half ? 0xFFFF0000 : 0xFFFFE000;
        const std::vector<float> a = fragment_of(w, own.operands[1], half, used_bits),
                                 b = fragment_of(w, own.operands[2], half, used_bits);
        std::vector<float> sums = fragment_of(w, own.operands[3], false, ~0U);
        const int depth = (int)a.size() / SIDE;
        for (int row = 0; row < SIDE; row++)
            for (int k = 0; k < depth; k++)
                for (int column = 0; column < SIDE; column++)
                    sums[row * SIDE + column] += a[a_by_rows ? row * depth + k : k * SIDE + row] *
                                                 b[b_by_rows ? k * SIDE + column : column * depth + k];
        for (int i = 0; i < SIDE * SIDE; i++)
            w.to(own.operands[0], i % 8).lanes[i / 8] = bits_of(sums[i]);
    };
}

void start_copies(warp &w, const instruction &it)
{
    w.for_lanes([&](int lane) {
        const size_t bytes = w.from(it.operands[2]).lanes[lane];
        w.copies[lane].start(place(w, SHARED, it.operands[0], lane, bytes),
                             place(w, GLOBAL, it.operands[1], lane, bytes), bytes);
    });
}

void count_around(warp &w, const instruction &it)
{
    w.for_lanes([&](int lane) {
        uint32_t &count = *(uint32_t *)place(w, GLOBAL, it.operands[1], lane, sizeof count);
        const uint32_t last = (uint32_t)w.from(it.operands[2]).lanes[lane];
        w.to(it.operands[0]).lanes[lane] = count;
        count = count >= last ? 0 : count + 1;
    });
}

/* Each digit of the selector takes one of the eight bytes, or fills its own with that byte's sign. */
uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
    uint32_t result = 0;
    for (int i = 0; i < 4; i++, selector >>= 4) {
        const int8_t byte = (int8_t)(((uint64_t)high << 32 | low) >> 8 * (selector & 7));
        result |= (uint32_t)(uint8_t)(selector & 8 ? byte >> 7 : byte) << 8 * i;
    }
    return result;
}

void nothing(warp &, const instruction &) {}

/* Those that have one form. A barrier's action runs once all have arrived. */
std::map<std::string, action> fixed_actions()
{
    return {
        {"bra", nothing},
        {"bra.uni", nothing},
        {"ret", nothing},
        {"membar.gl", nothing}, /* blocks run one after another */
        {"bar.sync", nothing},
        {"bar.warp.sync", nothing},
        {"bar.red.or.pred",
         [](warp &w, const instruction &it) { std::fill_n(w.to(it.operands[0]).lanes, WARP, w.own_block->vote); }},
        {"prmt.b32", lanewise<uint32_t, uint32_t, uint32_t>(permute_bytes)},
        {"shfl.sync.bfly.b32", shuffle},
        {"atom.global.inc.u32", count_around},
        {"cp.async.cg.shared.global", start_copies},
        {"cp.async.commit_group",
         [](warp &w, const instruction &) { w.for_lanes([&](int lane) { w.copies[lane].commit(); }); }},
        {"cp.async.wait_group",
         [](warp &w, const instruction &it) {
             w.for_lanes([&](int lane) { w.copies[lane].finish(w.from(it.operands[0]).lanes[0]); });
         }},
        {"cvta.to.global.u64", lanewise<uint64_t>([](uint64_t address) { return address; })},
        {"cvta.shared.u64",
         [](warp &w, const instruction &it) {
             w.for_lanes([&](int lane) {
                 w.to(it.operands[0]).lanes[lane] = (uintptr_t)w.own_block->shared + w.from(it.operands[1]).lanes[lane];
             });
         }},
    };
}

action action_of(const instruction &it)
{
    if (it.has("wmma"))
        return it.has("mma") ? multiply_fragments(it) : move_fragment(it);
    if (it.has("cvt"))
        return conversion(it);
    if (it.has("mov") && it.operands[0].slots.size() + it.operands[1].slots.size() > 2)
        return move_parts;
    return with_type(modifier(it, 0), [&](auto type) -> action {
        using T = decltype(type);
        if (it.has("ld") || it.has("st"))
            return transfer<T>(it);
        if (it.has("mov"))
            return it.has("pred") ? lanewise<T>([](T a) { return a != 0; }) : lanewise<T>([](T a) { return a; });
        if (it.has("selp"))
            return lanewise<T, T, uint8_t>([](T a, T b, bool first) { return first ? a : b; });
        if (it.has("setp"))
            return comparison<T>(it);
        if constexpr (std::is_integral_v<T>)
            return integer<T>(it);
        else
            return floating<T>(it);
    });
}

} // namespace

void decode(instruction &it)
{
    static std::map<std::string, action> known =
        fixed_actions(); /* by name, but for moves, which also depend on their operands */
    if (!known.count(it.name) || it.has("mov"))
        known[it.name] = action_of(it);
    it.execute = known[it.name];
    if (!it.execute)
        fail("the instruction " + it.name + " is unknown");
    if (it.has("bra") || it.has("ret"))
        it.flow = it.has("bra") ? it.BRANCH : it.RETURN;
    else if (it.has("bar") && !it.has("warp"))
        it.flow = it.BARRIER;
    else if (it.has("sync"))
        it.flow = it.WHOLE_WARP;
}

} // namespace ptx
