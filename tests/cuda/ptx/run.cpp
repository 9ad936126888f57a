/* Runs a block. A warp's lanes go in step; where they part, those that are furthest behind go first, until they meet
 * the others. As on the stand-in, a warp runs all the way to a barrier before the next moves. */
#include "ptx.h"

#include <algorithm>

namespace ptx
{
namespace
{

constexpr uint32_t ALL_LANES = ~0U;

struct running_warp : warp {
    std::map<long, uint32_t> lanes_at = {{0, ALL_LANES}}; /* by their next instruction */

    uint32_t lanes_where(const slot &predicate) const
    {
        uint32_t lanes = 0;
        for (int lane = 0; lane < WARP; lane++)
            lanes |= uint32_t((uint8_t)predicate.lanes[lane] != 0) << lane;
        return lanes;
    }

    /* Takes lanes on to where they branch, must wait, or may meet others. */
    void advance(long at, uint32_t lanes)
    {
        const auto next_waiting = lanes_at.upper_bound(at);
        for (const long meeting = next_waiting == lanes_at.end() ? -1 : next_waiting->first; at != meeting; at++) {
            const instruction &it = program->code[at];
            if (it.flow == it.BARRIER || (it.flow == it.WHOLE_WARP && lanes != ALL_LANES))
                break;
            active =
                lanes & (!it.guarded ? ALL_LANES : lanes_where(registers[it.guard]) ^ (it.negated ? ALL_LANES : 0));
            it.execute(*this, it);
            if (active && (it.flow == it.BRANCH || it.flow == it.RETURN)) {
                if (it.flow == it.BRANCH)
                    lanes_at[it.operands[0].offset] |= active;
                lanes &= ~active;
                at++;
                break;
            }
        }
        if (lanes)
            lanes_at[at] |= lanes;
    }

    /* Returns the barrier that it has reached, or -1 if it has ended. */
    long run_to_barrier()
    {
        const auto can_go = [&](const auto &place) {
            const instruction &it = program->code[place.first];
            return it.flow != it.BARRIER && (it.flow != it.WHOLE_WARP || place.second == ALL_LANES);
        };
        for (auto next = lanes_at.begin();
             (next = std::find_if(lanes_at.begin(), lanes_at.end(), can_go)) != lanes_at.end();) {
            const auto [at, lanes] = *next;
            lanes_at.erase(next);
            advance(at, lanes);
        }
        if (!lanes_at.empty() && lanes_at.begin()->second != ALL_LANES)
            fail("the threads of a warp wait at different places");
        return lanes_at.empty() ? -1 : lanes_at.begin()->first;
    }
};

void pass_barrier(std::vector<running_warp> &warps, long at)
{
    const instruction &barrier = warps[0].program->code[at];
    warps[0].own_block->vote =
        barrier.has("red") && std::any_of(warps.begin(), warps.end(), [&](const running_warp &w) {
            return w.lanes_where(w.from(barrier.operands[2]));
        });
    for (running_warp &w : warps) {
        barrier.execute(w, barrier);
        w.lanes_at = {{at + 1, ALL_LANES}};
    }
}

} // namespace

void run_block(const kernel &program, unsigned number, const cudaLaunchConfig_t &config, const char *arguments)
{
    static std::vector<slot> registers;
    std::vector<running_warp> warps(config.blockDim.x / WARP);
    registers.resize(std::max(registers.size(), warps.size() * program.registers));
    block own = {(char *)shared_memory, config.dynamicSmemBytes, false};
    std::fill_n(own.shared, own.shared_bytes, (char)0xFF);
    for (size_t i = 0; i < warps.size(); i++) {
        running_warp &w = warps[number % 2 ? i : warps.size() - 1 - i];
        w.program = &program;
        w.own_block = &own;
        w.registers = &registers[i * program.registers];
        for (int lane = 0; lane < WARP; lane++) {
            w.registers[THREAD].lanes[lane] = i * WARP + lane;
            w.registers[BLOCK].lanes[lane] = number;
            w.registers[ARGUMENTS].lanes[lane] = (uintptr_t)arguments;
        }
    }
    for (;;) {
        const long barrier = warps[0].run_to_barrier();
        for (size_t i = 1; i < warps.size(); i++)
            if (warps[i].run_to_barrier() != barrier)
                fail("a part of a block skips a barrier");
        if (barrier < 0)
            return;
        pass_barrier(warps, barrier);
    }
}

} // namespace ptx
