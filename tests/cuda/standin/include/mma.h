/* Warp matrix functions. How a fragment is spread over a warp is unspecified; here its first thread has it all. */
#pragma once

#include "../standin.h"

#include <type_traits>

namespace nvcuda::wmma
{

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision
{
struct tf32;
}
enum layout_t { mem_row_major };

template <class Use, int M, int N, int K, class T, class Order = void> struct fragment {
    static constexpr int ROWS = std::is_same_v<Use, matrix_b> ? K : M, COLUMNS = std::is_same_v<Use, matrix_a> ? K : N;
    static constexpr bool BY_COLUMNS = std::is_same_v<Order, col_major>;
    int num_elements = threadIdx.x % 32 ? 0 : ROWS * COLUMNS;
    float x[ROWS * COLUMNS];
};

inline float __float_to_tf32(float x) { return standin::to_tf32(x); }

/* Each line starts at a multiple of the bytes that a thread has of the fragment. */
template <class T> void check_place(const T *place, unsigned pitch, int bytes)
{
    standin::require((uintptr_t)place % 32 == 0 && pitch * sizeof(T) % bytes == 0, "a fragment's place is misaligned");
}

template <class Fragment, class T> void load_matrix_sync(Fragment &f, const T *from, unsigned pitch)
{
    if (!f.num_elements)
        return;
    check_place(from, pitch, 16);
    for (int row = 0; row < f.ROWS; row++)
        for (int column = 0; column < f.COLUMNS; column++)
            f.x[row * f.COLUMNS + column] = (float)from[f.BY_COLUMNS ? column * pitch + row : row * pitch + column];
}

template <class Fragment> void fill_fragment(Fragment &f, float value)
{
    for (int i = 0; i < f.num_elements; i++)
        f.x[i] = value;
}

template <class Sum, class A, class B> void mma_sync(Sum &d, const A &a, const B &b, const Sum &c)
{
    for (int row = 0; d.num_elements && row < a.ROWS; row++) {
        float sums[Sum::COLUMNS];
        for (int column = 0; column < d.COLUMNS; column++)
            sums[column] = c.x[row * d.COLUMNS + column];
        for (int k = 0; k < a.COLUMNS; k++)
            for (int column = 0; column < d.COLUMNS; column++)
                sums[column] += a.x[row * a.COLUMNS + k] * b.x[k * d.COLUMNS + column];
        for (int column = 0; column < d.COLUMNS; column++)
            d.x[row * d.COLUMNS + column] = sums[column];
    }
}

template <class Sum> void store_matrix_sync(float *to, const Sum &f, unsigned pitch, layout_t)
{
    check_place(to, pitch, 32);
    for (int i = 0; i < f.num_elements; i++)
        to[i / f.COLUMNS * pitch + i % f.COLUMNS] = f.x[i];
}

} // namespace nvcuda::wmma
