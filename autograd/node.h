/* The inside of a graph, for the ops and the planner. */
#pragma once /* private to autograd */

#include "kino/ops.h"
#include "tensor/call.h"

typedef enum {
    KINO_COMPUTED, /* by its kernel */
    KINO_UPDATE,   /* by its kernel, over input[0] */
    KINO_HOST,     /* by its function, on the host */
    KINO_VIEW,     /* the memory of input[0] */
    KINO_INPUT,
    KINO_CONSTANT,
    KINO_VARIABLE,
} kino_storage;

typedef struct {
    const char *name;
    kino_kernel kernel;
    /* Given dy, the gradient of the op's result y, adds to the gradients of y's inputs. */
    void (*gradient)(kino_tensor *y, kino_tensor *dy);
    kino_storage storage;
    bool integers;
} kino_op;

typedef struct {
    const char *name;
    kino_parameter_spec spec;
    void *data; /* on the device */
} kino_variable;

/* Nodes that run together, in a loop over chunks of attention's queries; see chunks.c. */
typedef struct {
    kino_tensors nodes;
    double *seconds; /* that each took in the latest run */
} kino_chunk_loop;

struct kino_tensor {
    kino_graph *graph;
    const kino_op *op;
    kino_tensor *input[KINO_MAX_INPUTS];
    kino_shape shape;
    kino_settings settings;
    const void *values;            /* a constant's, on the host */
    const kino_variable *variable; /* a parameter's */
    const kino_host_args *host;
    kino_tensor *const *twin;

    const char *name, *place;
    const char *label; /* see kino_label */
    bool output, backward;
    bool frozen; /* a lent constant */
    bool learns; /* depends on a parameter through ops that have gradients */
    kino_tensor *gradient;

    kino_chunk_loop *loop; /* that it runs in, or NULL */
    bool transient;        /* it holds one chunk of its rows at a time, and only its loop can read it */

    int id;     /* its place in the recording */
    void *data; /* on the device, once planned */
};

struct kino_graph {
    kino_arena *arena;
    kino_weights *weights;
    kino_mode mode;
    kino_tensors nodes, inputs, outputs, watched;
    kino_tensor *step; /* the input that keys dropout */
    int dropouts;
    struct kino_device_cache *cache; /* for the lasting pieces of its batches, on a device with a queue */

    const char *scope, *place; /* for the nodes to come */
    kino_tensor *updates_due;  /* the integer 1 or 0, or NULL for always; see kino_set_update_condition */
    bool backward;

    kino_tensor *poison;
    const char *error;
};

struct kino_weights {
    kino_arena *arena;
    const kino_device *device;
    uint64_t seed;
    KINO_LIST(kino_variable *) variables;
    double bytes, most_bytes; /* of them all */
    kino_weight_list stored;
    const char *origin, *optional;
    bool borrowing; /* see kino_weights_borrow */
    const kino_watcher *watcher;
};

/* Appends a node, or returns the poison if the graph has failed. Named arguments set the tensor's other fields. */
#define kino_record(graph_, op_, shape_, ...) \
    kino_record_node((kino_tensor){.graph = (graph_), .op = (op_), .shape = (shape_), __VA_ARGS__})
kino_tensor *kino_record_node(kino_tensor node);

/* The same for a product, whose weights input[1] are first prepacked if the device would have them so. */
#define kino_record_product(graph_, op_, shape_, ...) \
    kino_record_product_node((kino_tensor){.graph = (graph_), .op = (op_), .shape = (shape_), __VA_ARGS__})
kino_tensor *kino_record_product_node(kino_tensor node);
/* A product's weights as they were given, until the graph is compiled. */
kino_tensor *kino_plain_weights(const kino_tensor *product);

/* Adds `part` to x's gradient, first summing over whatever x was broadcast along. */
void kino_add_gradient(kino_tensor *x, kino_tensor *part);

/* x's memory under another shape of the same size. */
kino_tensor *kino_view_as(kino_tensor *x, kino_shape shape);

/* kino_take, with each item cut or padded to the rows that it has in `shape`. */
kino_tensor *kino_take_as(kino_tensor *x, kino_tensor *numbers, kino_shape shape);
/* The integers first, first + 1, ..., one for each item of `shape`. */
kino_tensor *kino_item_numbers(kino_graph *graph, int first, kino_shape shape);

/* The offsets of items as long as a's and b's together, or as those of a that `numbers` lists. Either may be NULL. */
kino_tensor *kino_offsets_of(kino_tensor *a, kino_tensor *b, kino_tensor *numbers);
/* The shape with a row for each window along x's items, or along both sides of its grid; see kino_count_windows. */
kino_shape kino_windowed(kino_tensor *x, int extra, int stride);

bool kino_same_items(kino_shape a, kino_shape b);
bool kino_same_rows(kino_shape a, kino_shape b);
bool kino_same_shape(kino_shape a, kino_shape b);
/* Whether every row is always in use. */
bool kino_is_fixed(kino_shape shape);
/* Whether `small` broadcasts to `large`, and what its rows then stand for. */
bool kino_spreads_over(kino_shape small, kino_shape large, kino_span *span);
const char *kino_describe_shape(kino_graph *graph, kino_shape shape);
size_t kino_bytes_of(kino_shape shape);
