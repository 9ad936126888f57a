/* Runs the PTX that nvcc and NVRTC make of the plug-in's kernels, on the stand-in's streams and memory. It checks what
 * the stand-in's own build cannot: the generated source, inline assembly, and what the compiler made of both. Every
 * access must be aligned and lie in an allocation. An instruction that it does not know stops it, and so does a kernel
 * with local memory or global constants, which would mean that a description was not folded into the code. */
#pragma once

#include "tests/cuda/standin/standin.h"

#include <map>
#include <string>
#include <vector>

namespace ptx
{

enum { WARP = 32 };
enum special_register { THREAD, BLOCK, ARGUMENTS, SPECIAL_REGISTERS };

struct slot { /* a register of each lane, or a constant */
    uint64_t lanes[WARP];
};

/* Slots: a register's number, or the complement of a constant's. */
struct operand {
    std::vector<int> slots; /* several for a vector */
    long offset = 0;        /* of an address; or the instruction that a label marks */
};

struct warp;

struct instruction {
    std::string name; /* with its modifiers: ld.global.v4.f32 */
    std::vector<operand> operands;
    int guard = 0;
    bool guarded = false, negated = false;
    enum { PLAIN, BRANCH, RETURN, WHOLE_WARP, BARRIER } flow = PLAIN;
    std::function<void(warp &, const instruction &)> execute;

    bool has(const std::string &modifier) const { return ("." + name + ".").find("." + modifier + ".") != name.npos; }
};

struct kernel {
    std::vector<instruction> code;
    std::vector<slot> constants;
    int registers = SPECIAL_REGISTERS;
    size_t argument_bytes = 0;
};

struct block {
    char *shared;
    size_t shared_bytes;
    bool vote; /* whether any thread came to the last barrier with a true predicate */
};

struct warp {
    const kernel *program;
    block *own_block;
    slot *registers;
    uint32_t active; /* the lanes that run the present instruction */
    standin::copy_queue copies[WARP];

    slot &to(const operand &o, int i = 0) const { return registers[o.slots[i]]; }
    const slot &from(const operand &o, int i = 0) const
    {
        return o.slots[i] < 0 ? program->constants[~o.slots[i]] : registers[o.slots[i]];
    }
    template <class Work> void for_lanes(Work work) const
    {
        for (uint32_t left = active; left; left &= left - 1)
            work(__builtin_ctz(left));
    }
};

/* parse.cpp */
std::map<std::string, kernel> parse(const char *text);
/* decode.cpp: sets its flow and what executes it. */
void decode(instruction &it);
/* run.cpp */
void run_block(const kernel &program, unsigned number, const cudaLaunchConfig_t &config, const char *arguments);

[[noreturn]] inline void fail(const std::string &complaint) { standin::fail(("PTX: " + complaint).c_str()); }

} // namespace ptx
