#include "support/plain.h"

#include "support/support.h"

typedef struct {
    plain *y;
    plain_run a, b;
    int count;
} entry;

static KINO_LIST(entry) tape;

void plain_begin(void) { tape = (__typeof__(tape)){0}; }

plain *plain_constant(double value) { return kino_copy(arena, &(plain){.value = value}, 1, sizeof(plain)); }

void plain_add_dot(plain *y, plain_run a, plain_run b, int count)
{
    double sum = 0;
    for (long i = 0; i < count; i++)
        sum += a.first[i * a.step].value * b.first[i * b.step].value;
    y->value += sum;
    KINO_PUSH(arena, &tape, (entry){y, a, b, count});
}

void plain_add_product(plain *y, plain *a, plain *b) { plain_add_dot(y, (plain_run){a, 0}, (plain_run){b, 0}, 1); }

void plain_add_scaled(plain *y, double factor, plain *x) { plain_add_product(y, plain_constant(factor), x); }

plain *plain_apply(double (*f)(double), plain *x)
{
    const double h = 1e-7;
    plain *y = plain_constant(0);
    plain_add_scaled(y, (f(x->value + h) - f(x->value - h)) / (2 * h), x);
    y->value = f(x->value);
    return y;
}

void plain_backward(plain *loss)
{
    loss->slope = 1;
    for (size_t n = tape.count; n-- > 0;) {
        const entry dot = tape.items[n];
        const double slope = dot.y->slope;
        for (long i = 0; i < dot.count; i++) {
            plain *a = &dot.a.first[i * dot.a.step], *b = &dot.b.first[i * dot.b.step];
            a->slope += slope * b->value;
            b->slope += slope * a->value;
        }
    }
}
