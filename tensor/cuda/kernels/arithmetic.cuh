/* What a warp does with 16 x 16 pieces of a product, in each precision. A factor's piece is read from shared memory,
 * where its lines are `pitch` values apart. */
#pragma once /* private to tensor/cuda/kernels */

#include "launch.cuh"

#include <cuda_bf16.h>
#include <mma.h>
#include <string.h>
#include <type_traits>

namespace wmma = nvcuda::wmma;

enum { PIECE = 16 };

/* load_matrix_sync's own instruction, told that the memory is shared. nvcc does not say so for these two types, and
 * each ldmatrix then becomes four generic loads. */
#ifdef __CUDA_ARCH__
#define DEFINE_LOAD(Value, Rounded, Depth, use, order, instruction)                                      \
    DEVICE void load_shared(wmma::fragment<wmma::use, PIECE, PIECE, Depth, Rounded, wmma::order> &piece, \
                            const Value *from, int pitch)                                                \
    {                                                                                                    \
        uint32_t words[4];                                                                               \
        static_assert(sizeof piece == sizeof words, "a lane has four registers of a piece");             \
        asm volatile(instruction " {%0, %1, %2, %3}, [%4], %5;"                                          \
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])                    \
                     : "r"((uint32_t)__cvta_generic_to_shared(from)), "r"(pitch)                         \
                     : "memory");                                                                        \
        memcpy(&piece, words, sizeof words);                                                             \
    }
#define DEFINE_LOADS(Value, Rounded, Depth, type)                              \
    DEFINE_LOAD(Value, Rounded, Depth, matrix_a, row_major,                    \
                "wmma.load.a.sync.aligned.row.m16n16k" #Depth ".shared." type) \
    DEFINE_LOAD(Value, Rounded, Depth, matrix_a, col_major,                    \
                "wmma.load.a.sync.aligned.col.m16n16k" #Depth ".shared." type) \
    DEFINE_LOAD(Value, Rounded, Depth, matrix_b, row_major,                    \
                "wmma.load.b.sync.aligned.row.m16n16k" #Depth ".shared." type) \
    DEFINE_LOAD(Value, Rounded, Depth, matrix_b, col_major,                    \
                "wmma.load.b.sync.aligned.col.m16n16k" #Depth ".shared." type)
DEFINE_LOADS(__nv_bfloat16, __nv_bfloat16, 16, "bf16")
DEFINE_LOADS(float, wmma::precision::tf32, 8, "tf32")
#else
#define load_shared wmma::load_matrix_sync
#endif

template <class Value, class Rounded, int Depth> struct tensor_cores {
    using value = Value;
    static constexpr int DEPTH = Depth;
    template <bool BY_ROWS> using order = std::conditional_t<BY_ROWS, wmma::row_major, wmma::col_major>;
    template <bool ALONG> using left = wmma::fragment<wmma::matrix_a, PIECE, PIECE, Depth, Rounded, order<ALONG>>;
    template <bool ALONG> using right = wmma::fragment<wmma::matrix_b, PIECE, PIECE, Depth, Rounded, order<!ALONG>>;
    using sum = wmma::fragment<wmma::accumulator, PIECE, PIECE, Depth, float>;

    template <class Piece> DEVICE void load(Piece &piece, const Value *from, int pitch)
    {
        load_shared(piece, from, pitch);
        if constexpr (std::is_same_v<Value, float>)
            for (int i = 0; i < piece.num_elements; i++)
                piece.x[i] = wmma::__float_to_tf32(piece.x[i]);
    }
    DEVICE void clear(sum &c) { wmma::fill_fragment(c, 0.0F); }
    template <class A, class B> DEVICE void add(sum &c, const A &a, const B &b) { wmma::mma_sync(c, a, b, c); }
    DEVICE void store(float *to, const sum &c, int pitch)
    {
        wmma::store_matrix_sync(to, c, pitch, wmma::mem_row_major);
    }
};

using in_bf16 = tensor_cores<__nv_bfloat16, __nv_bfloat16, 16>;
using in_tf32 = tensor_cores<float, wmma::precision::tf32, 8>;

/* Tensor cores have no fp32. Each lane takes 2 rows by 4 columns. */
struct in_fp32 {
    using value = float;
    static constexpr int DEPTH = 4, ROWS = 2, COLUMNS = 4, LANES_ACROSS = PIECE / COLUMNS;

    template <bool ALONG> struct left {
        const float *from;
        int pitch;
        METHOD float at(int line, int k) const { return ALONG ? from[line * pitch + k] : from[k * pitch + line]; }
    };
    template <bool ALONG> using right = left<ALONG>;
    struct sum {
        float v[ROWS][COLUMNS];
    };

    DEVICE int row(int i) { return threadIdx.x % WARP / LANES_ACROSS * ROWS + i; }
    DEVICE int column(int j) { return threadIdx.x % LANES_ACROSS * COLUMNS + j; }

    template <class Piece> DEVICE void load(Piece &piece, const float *from, int pitch) { piece = {from, pitch}; }
    DEVICE void clear(sum &c) { c = sum{}; }
    template <class A, class B> DEVICE void add(sum &c, const A &a, const B &b)
    {
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < ROWS; i++)
                for (int j = 0; j < COLUMNS; j++)
                    c.v[i][j] += a.at(row(i), k) * b.at(column(j), k);
    }
    DEVICE void store(float *to, const sum &c, int pitch)
    {
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < COLUMNS; j++)
                to[row(i) * pitch + column(j)] = c.v[i][j];
    }
};
