/* What an op does, counted: the measure of its speed, and of how fast it could be. */
#pragma once

#include "kino/graph.h"

typedef struct {
    double flops;       /* of its products in their plain form, a multiply-add being two; 0 for an op without any */
    double least_flops; /* with Winograd's savings, where a convolution allows them */
    double bytes;       /* of its operands and its result */
    double least_bytes; /* of the weights and moments that it reads and writes, which no fusion spares */
} kino_work;

/* For the rows in use, so only while x is being watched. */
kino_work kino_work_of(const kino_tensor *x);
