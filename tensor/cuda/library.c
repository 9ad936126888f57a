/* The one caller of cuBLASLt. Its matrices are column-major, so it sees each of ours transposed, and is asked for
 * out' = b' a'. */
#include "library.h"

#include "base/progress.h"

#include <cublasLt.h>

#define CHECK_LIBRARY(call) check(call, #call)

typedef struct gpu_library_plan {
    int rows;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t a, b, out;
    cublasLtMatmulHeuristicResult_t choice;
    bool found;
} plan;

static cublasLtHandle_t handle;
static cublasLtMatmulPreference_t preference;

static void check(cublasStatus_t status, const char *call)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        kino_gpu_fatal("%s, in %s", cublasLtGetStatusString(status), call);
}

bool kino_gpu_open_library(kino_error *err)
{
    const cublasStatus_t status = cublasLtCreate(&handle);
    if (status != CUBLAS_STATUS_SUCCESS)
        return kino_fail(err, "cuBLASLt does not start: %s", cublasLtGetStatusString(status));
    const uint64_t workspace = WORKSPACE_BYTES;
    const uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE; /* slices of a sum are added in fp32 */
    CHECK_LIBRARY(cublasLtMatmulPreferenceCreate(&preference));
    CHECK_LIBRARY(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace,
                                                       sizeof workspace));
    CHECK_LIBRARY(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                                       &reductions, sizeof reductions));
    return true;
}

static void set_number(const plan *p, cublasLtMatmulDescAttributes_t attribute, int32_t value)
{
    CHECK_LIBRARY(cublasLtMatmulDescSetAttribute(p->operation, attribute, &value, sizeof value));
}

static void set_bias(const plan *p, const gpu_op *op)
{
    const void *bias = op->call.in[KINO_BIAS].data;
    if (bias)
        CHECK_LIBRARY(
            cublasLtMatmulDescSetAttribute(p->operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));
}

static cublasLtMatrixLayout_t layout_of(bool half, int rows, int width, int stride)
{
    cublasLtMatrixLayout_t layout;
    CHECK_LIBRARY(cublasLtMatrixLayoutCreate(&layout, half ? CUDA_R_16BF : CUDA_R_32F, width, rows, stride));
    return layout;
}

static void describe(plan *p, const gpu_op *op)
{
    const gpu_product *product = &op->product;
    const bool sums = product->form == GPU_SUMS, half = product->precision == KINO_BF16;
    const int depth = sums ? p->rows : product->a.stride; /* both factors are padded with zeros to that */
    const int rows = sums ? product->rows : p->rows, columns = product->columns;
    p->a = sums ? layout_of(half, depth, rows, product->a.stride) : layout_of(half, rows, depth, product->a.stride);
    p->b = product->b.along_depth ? layout_of(half, columns, depth, product->b.stride)
                                  : layout_of(half, depth, columns, product->b.stride);
    p->out = layout_of(product->half_copy, rows, columns, columns);

    const cublasComputeType_t arithmetic =
        product->precision == KINO_TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    const cublasLtEpilogue_t epilogues[2][2] = {{CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU},
                                                {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS}};
    CHECK_LIBRARY(cublasLtMatmulDescCreate(&p->operation, arithmetic, CUDA_R_32F));
    set_number(p, CUBLASLT_MATMUL_DESC_TRANSA, product->b.along_depth ? CUBLAS_OP_T : CUBLAS_OP_N);
    set_number(p, CUBLASLT_MATMUL_DESC_TRANSB, sums ? CUBLAS_OP_T : CUBLAS_OP_N);
    set_number(p, CUBLASLT_MATMUL_DESC_EPILOGUE,
               epilogues[op->call.in[KINO_BIAS].data != NULL][op->call.settings.relu]);
    set_bias(p, op);
}

static void destroy(void *handle_of_plan)
{
    const plan *p = handle_of_plan;
    cublasLtMatmulDescDestroy(p->operation);
    cublasLtMatrixLayoutDestroy(p->a);
    cublasLtMatrixLayoutDestroy(p->b);
    cublasLtMatrixLayoutDestroy(p->out);
}

/* It takes the heuristic's first choice. Timing the others would let the result's bits change from run to run. */
static const plan *plan_for(gpu_op *op, int rows, kino_arena *arena)
{
    for (size_t i = 0; i < op->plans.count; i++)
        if (op->plans.items[i]->rows == rows)
            return op->plans.items[i];
    plan *p = KINO_NEW(arena, plan, 1);
    p->rows = rows;
    describe(p, op);
    kino_defer(arena, destroy, p);
    int found = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(handle, p->operation, p->b, p->a, p->out, p->out,
                                                                 preference, 1, &p->choice, &found);
    p->found = status == CUBLAS_STATUS_SUCCESS && found > 0;
    KINO_PUSH(arena, &op->plans, p);
    return p;
}

bool kino_gpu_library_accepts(gpu_op *op, kino_arena *arena) { return plan_for(op, op->call.in[0].rows, arena)->found; }

static void warn_of_full_size(int rows, int capacity)
{
    static bool warned;
    if (!warned)
        kino_warn("cuBLASLt has no kernel for a product of %d rows, so it multiplies all %d, which is slower", rows,
                  capacity);
    warned = true;
}

void kino_gpu_launch_library(gpu_op *op, int rows, int stream, kino_arena *arena)
{
    const plan *p = plan_for(op, rows, arena);
    if (!p->found) {
        warn_of_full_size(rows, op->plans.items[0]->rows);
        p = op->plans.items[0];
    }
    set_bias(p, op);
    void *out = op->product.half_copy ? op->product.half_copy : op->call.out.data;
    const void *addend = op->call.in[KINO_ADDEND].data;
    const float alpha = 1, beta = addend ? 1 : 0;
    CHECK_LIBRARY(cublasLtMatmul(handle, p->operation, &alpha, op->product.b.data, p->b, op->product.a.data, p->a,
                                 &beta, addend ? addend : out, p->out, out, p->out, &p->choice.algo,
                                 kino_gpu.workspaces[stream], WORKSPACE_BYTES, kino_gpu.streams[stream]));
}
