/* From the text of a module to its kernels. */
#include "ptx.h"

#include <cstring>

namespace ptx
{
namespace
{

using words = std::vector<std::string>;

/* Without comments, and without the directives that end with their line. */
words split(const char *text)
{
    static const char *const MARKS = "{}[](),;@!|+";
    words all;
    while (*(text += strspn(text, " \t\n")) && strncmp(text, ".section", 8) != 0) {
        const bool skipped = !strncmp(text, "//", 2) || !strncmp(text, ".loc\t", 5) || !strncmp(text, ".file", 5);
        const size_t length = skipped                ? strcspn(text, "\n")
                              : strchr(MARKS, *text) ? 1
                                                     : strcspn(text, "{}[](),;@!|+ \t\n");
        if (!skipped)
            all.emplace_back(text, length);
        text += length;
    }
    return all;
}

struct parser {
    const words &all;
    size_t &at;
    kernel made;
    std::vector<std::map<std::string, int>> scopes = {{{"%tid.x", THREAD}, {"%ctaid.x", BLOCK}}};
    std::map<std::string, long> labels;
    std::vector<std::pair<size_t, std::string>> branches;

    bool takes(const char *word) { return all.at(at) == word && ++at; }

    void skip_past(const char *word)
    {
        while (!takes(word))
            at++;
    }

    int constant(uint64_t bits)
    {
        made.constants.emplace_back();
        std::fill_n(made.constants.back().lanes, WARP, bits);
        return ~(int)(made.constants.size() - 1);
    }

    /* A register gets its number when it is first named. Shared memory starts at 0. */
    int slot_of(const std::string &word)
    {
        if (word.compare(0, 2, "0f") == 0 || word.compare(0, 2, "0d") == 0)
            return constant(strtoull(word.c_str() + 2, nullptr, 16));
        if (isdigit(word[0]) || word[0] == '-' || word == "shared_memory")
            return constant(strtoull(word.c_str(), nullptr, 0));
        if (word.find("_param_0") != word.npos)
            return ARGUMENTS;
        for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope)
            if (scope->count(word))
                return scope->at(word);
        if (word[0] != '%' || !isdigit(word.back()))
            fail("a kernel uses " + word);
        return scopes[0][word] = made.registers++;
    }

    operand next_operand()
    {
        operand read;
        const char *closing = takes("{") ? "}" : takes("[") ? "]" : nullptr;
        do
            read.slots.push_back(slot_of(all[at++]));
        while (closing ? takes(",") : takes("|"));
        if (takes("+"))
            read.offset = strtol(all[at++].c_str(), nullptr, 0);
        if (closing)
            skip_past(closing);
        return read;
    }

    void read_instruction()
    {
        instruction it;
        if ((it.guarded = takes("@"))) {
            it.negated = takes("!");
            it.guard = slot_of(all[at++]);
        }
        it.name = all[at++];
        if (it.has("bra"))
            branches.emplace_back(made.code.size(), all[at++]);
        while (!takes(";")) {
            it.operands.push_back(next_operand());
            takes(",");
        }
        decode(it);
        made.code.push_back(it);
    }

    /* Inline assembly has registers of its own, which may hide the kernel's. */
    void read_directive()
    {
        if (all[at] == ".local")
            fail("a kernel keeps values in local memory");
        for (const bool names = all[at] == ".reg" && scopes.size() > 2; !takes(";"); at++)
            if (names)
                scopes.back()[all[at]] = made.registers++;
    }

    kernel read_entry()
    {
        skip_past("[");
        made.argument_bytes = std::stoul(all[at]);
        skip_past("{");
        for (scopes.emplace_back(); scopes.size() > 1;)
            if (takes("{"))
                scopes.emplace_back();
            else if (takes("}"))
                scopes.pop_back();
            else if (all[at].back() == ':')
                labels[all[at++]] = (long)made.code.size();
            else if (all[at][0] == '.')
                read_directive();
            else
                read_instruction();
        for (const auto &[branch, label] : branches)
            made.code[branch].operands = {{{}, labels.at(label + ":")}};
        return made;
    }
};

} // namespace

std::map<std::string, kernel> parse(const char *text)
{
    const words all = split(text);
    std::map<std::string, kernel> kernels;
    for (size_t at = 0; at < all.size();)
        if (all[at++] == ".entry") {
            const std::string name = all[at];
            kernels[name] = parser{all, at}.read_entry();
        }
    return kernels;
}

} // namespace ptx
