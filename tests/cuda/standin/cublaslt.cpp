/* cuBLASLt as its manual defines it, in plain loops: D = epilogue(alpha op(A) op(B) + beta C), all column-major.
 * The manual does not promise that its ReLU keeps a NaN, so this one does not.
 * STANDIN_NO_LIBRARY has its heuristic find nothing. */
#include "standin.h"

#include <cublasLt.h>

#include <cmath>
#include <cstring>
#include <vector>

namespace
{

struct layout {
    cudaDataType type;
    long rows, columns, stride;

    long value_bytes() const { return type == CUDA_R_32F ? 4 : 2; }
    size_t bytes() const { return ((columns - 1) * stride + rows) * value_bytes(); }
    bool is_aligned() const { return (rows | stride) * value_bytes() % 16 == 0; }
    float at(const void *data, long row, long column) const
    {
        const long i = column * stride + row;
        return type == CUDA_R_32F ? ((const float *)data)[i] : (float)((const __nv_bfloat16 *)data)[i];
    }
    void set(void *data, long row, long column, float value) const
    {
        if (type == CUDA_R_32F)
            ((float *)data)[column * stride + row] = value;
        else
            ((__nv_bfloat16 *)data)[column * stride + row] = __float2bfloat16(value);
    }
};

struct operation {
    cublasComputeType_t arithmetic;
    int32_t flip_a = CUBLAS_OP_N, flip_b = CUBLAS_OP_N, epilogue = CUBLASLT_EPILOGUE_DEFAULT;
    const void *bias = nullptr;
};

bool fits(const operation &op, const layout &a, const layout &b, const layout &c, const layout &d)
{
    return (op.flip_a ? a.columns : a.rows) == d.rows && (op.flip_b ? b.rows : b.columns) == d.columns &&
           (op.flip_a ? a.rows : a.columns) == (op.flip_b ? b.columns : b.rows) && a.type == b.type &&
           c.type == d.type && (d.type == CUDA_R_32F || a.type == d.type) &&
           (op.arithmetic == CUBLAS_COMPUTE_32F || a.type == CUDA_R_32F);
}

/* op(matrix), column-major and without gaps. */
std::vector<float> unpack(const operation &op, const layout &shape, const void *data, bool flip)
{
    std::vector<float> values(shape.rows * shape.columns);
    for (long column = 0; column < shape.columns; column++)
        for (long row = 0; row < shape.rows; row++) {
            const float value = shape.at(data, row, column);
            values[flip ? row * shape.columns + column : column * shape.rows + row] =
                op.arithmetic == CUBLAS_COMPUTE_32F_FAST_TF32 && value == value ? standin::to_tf32(value) : value;
        }
    return values;
}

bool is_placed(const void *data, size_t bytes)
{
    return (uintptr_t)data % 256 == 0 && standin::is_on_device(data, bytes);
}

template <class Handle, class T> cublasStatus_t give(Handle *handle, T value)
{
    *handle = (Handle) new T(value);
    return CUBLAS_STATUS_SUCCESS;
}

template <class T> cublasStatus_t take_back(void *handle)
{
    delete (T *)handle;
    return CUBLAS_STATUS_SUCCESS;
}

template <class T> cublasStatus_t set(T &field, const void *value, size_t bytes)
{
    if (bytes != sizeof field)
        return CUBLAS_STATUS_INVALID_VALUE;
    memcpy(&field, value, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t *) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *) { return CUBLAS_STATUS_SUCCESS; }
const char *cublasLtGetStatusString(cublasStatus_t) { return "cuBLASLt refuses"; }

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t,
                                                    cublasLtMatmulPreferenceAttributes_t which, const void *,
                                                    size_t bytes)
{
    return bytes == (which == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES ? 8 : 4) ? CUBLAS_STATUS_SUCCESS
                                                                                : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *handle, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t stride)
{
    return rows && columns && stride >= (int64_t)rows ? give(handle, layout{type, (long)rows, (long)columns, stride})
                                                      : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *handle, cublasComputeType_t arithmetic,
                                        cudaDataType_t scale)
{
    return scale == CUDA_R_32F ? give(handle, operation{arithmetic}) : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) { return take_back<layout>(handle); }
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) { return take_back<operation>(handle); }

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle, cublasLtMatmulDescAttributes_t which,
                                              const void *value, size_t bytes)
{
    operation &op = *(operation *)handle;
    return which == CUBLASLT_MATMUL_DESC_TRANSA         ? set(op.flip_a, value, bytes)
           : which == CUBLASLT_MATMUL_DESC_TRANSB       ? set(op.flip_b, value, bytes)
           : which == CUBLASLT_MATMUL_DESC_EPILOGUE     ? set(op.epilogue, value, bytes)
           : which == CUBLASLT_MATMUL_DESC_BIAS_POINTER ? set(op.bias, value, bytes)
                                                        : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t op, cublasLtMatrixLayout_t a,
                                              cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
                                              cublasLtMatrixLayout_t d, cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t[], int *found)
{
    standin::require(fits(*(operation *)op, *(layout *)a, *(layout *)b, *(layout *)c, *(layout *)d),
                     "the matrices of a product do not fit");
    standin::require(((layout *)a)->is_aligned() && ((layout *)b)->is_aligned() && ((layout *)d)->is_aligned(),
                     "a product misses the alignment of the fast kernels");
    *found = !standin::setting("STANDIN_NO_LIBRARY", 0);
    return *found ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t described, const void *alpha_at,
                              const void *a_data, cublasLtMatrixLayout_t a_at, const void *b_data,
                              cublasLtMatrixLayout_t b_at, const void *beta_at, const void *c_data,
                              cublasLtMatrixLayout_t c_at, void *d_data, cublasLtMatrixLayout_t d_at,
                              const cublasLtMatmulAlgo_t *, void *workspace, size_t workspace_bytes,
                              cudaStream_t stream)
{
    const standin::lock held;
    const operation op = *(operation *)described;
    const layout a = *(layout *)a_at, b = *(layout *)b_at, c = *(layout *)c_at, d = *(layout *)d_at;
    const layout bias = {d.type, d.rows, 1, d.rows};
    const float alpha = *(const float *)alpha_at, beta = *(const float *)beta_at;
    if (!is_placed(a_data, a.bytes()) || !is_placed(b_data, b.bytes()) || !is_placed(c_data, c.bytes()) ||
        !is_placed(d_data, d.bytes()) || !is_placed(workspace, workspace_bytes) ||
        (op.epilogue & CUBLASLT_EPILOGUE_BIAS && !is_placed(op.bias, bias.bytes())))
        return CUBLAS_STATUS_INVALID_VALUE;
    standin::queue(stream, [=] {
        const std::vector<float> left = unpack(op, a, a_data, op.flip_a), right = unpack(op, b, b_data, op.flip_b);
        const long depth = (long)left.size() / d.rows;
        for (long column = 0; column < d.columns; column++) {
            std::vector<float> sums(d.rows);
            for (long k = 0; k < depth; k++)
                for (long row = 0; row < d.rows; row++)
                    sums[row] += left[k * d.rows + row] * right[column * depth + k];
            for (long row = 0; row < d.rows; row++) {
                float value = alpha * sums[row] + (beta ? beta * c.at(c_data, row, column) : 0);
                value += op.epilogue & CUBLASLT_EPILOGUE_BIAS ? bias.at(op.bias, row, 0) : 0;
                d.set(d_data, row, column, op.epilogue & CUBLASLT_EPILOGUE_RELU ? fmaxf(value, 0) : value);
            }
        }
    });
    return CUBLAS_STATUS_SUCCESS;
}
