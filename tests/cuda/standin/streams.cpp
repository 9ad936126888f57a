/* Streams, events and graphs. Nothing runs until the host waits for it, and then in a random order of those that the
 * dependencies allow. */
#include "standin.h"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <vector>

namespace
{

struct node;
using nodes = std::vector<std::shared_ptr<node>>;

struct node {
    nodes after;
    std::function<void()> work;
    long visit = 0; /* the latest walk to reach it */
};

/* A place in a stream: what has been queued before it. */
struct point {
    nodes tails;
    long capture = 0; /* that it belongs to, if any */
};

struct counts {
    long graphs = 0, replays = 0;
    ~counts()
    {
        if (standin::setting("STANDIN_REPORT", 0))
            fprintf(stderr, "stand-in: %ld graphs captured, %ld replayed\n", graphs, replays);
    }
} counted;

} // namespace

struct CUstream_st : point {
    nodes before_capture;
};
struct CUevent_st : point {
};
struct CUgraph_st {
    nodes tails;
};
struct CUgraphExec_st : CUgraph_st {
};

namespace
{

std::recursive_mutex mutex;
std::vector<cudaStream_t> &streams = *new std::vector<cudaStream_t>;
long walks, captures;
thread_local cudaStream_t origin; /* of this thread's capture */

void walk(nodes from, long visit, const std::function<void(node &)> &act)
{
    static std::minstd_rand random;
    std::shuffle(from.begin(), from.end(), random);
    for (const auto &next : from)
        if (next->visit != visit) {
            next->visit = visit;
            walk(next->after, visit, act);
            act(*next);
        }
}

void run_once(node &next)
{
    if (next.work)
        next.work();
    next.work = nullptr;
    next.after.clear();
}

cudaError_t wait_for(const point &place)
{
    const standin::lock held;
    if (place.capture || origin)
        return cudaErrorStreamCaptureUnsupported;
    if (std::none_of(place.tails.begin(), place.tails.end(), [](const auto &tail) { return bool(tail->work); }))
        return cudaSuccess;
    standin::open_memory(true);
    walk(place.tails, ++walks, run_once);
    standin::open_memory(false);
    return cudaSuccess;
}

void enter_capture(cudaStream_t stream, long capture)
{
    stream->before_capture = std::move(stream->tails);
    stream->tails.clear();
    stream->capture = capture;
}

} // namespace

standin::lock::lock() { mutex.lock(); }
standin::lock::~lock() { mutex.unlock(); }

bool standin::stalled;

bool standin::is_capturing() { return origin; }

void standin::queue(cudaStream_t stream, std::function<void()> work)
{
    const lock held;
    require(stream, "the default stream is used");
    require(!origin || stream->capture, "work meant for a graph goes to a stream outside its capture");
    stream->tails = {std::make_shared<node>(node{stream->tails, std::move(work)})};
}

void standin::finish_all()
{
    for (cudaStream_t stream : streams)
        if (!stream->capture)
            wait_for(*stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned)
{
    streams.push_back(*stream = new CUstream_st);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return wait_for(*stream); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return wait_for(*event); }

cudaError_t cudaStreamQuery(cudaStream_t stream) { return standin::stalled ? cudaErrorNotReady : wait_for(*stream); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return standin::stalled ? cudaErrorNotReady : wait_for(*event); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned)
{
    *event = new CUevent_st;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    const standin::lock held;
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    const standin::lock held;
    *static_cast<point *>(event) = *stream;
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned)
{
    const standin::lock held;
    if (event->capture && (!origin || event->capture != origin->capture))
        return cudaErrorCapturedEvent;
    if (stream->capture && !event->capture)
        return cudaErrorStreamCaptureIsolation;
    if (event->capture && !stream->capture)
        enter_capture(stream, event->capture);
    stream->tails.insert(stream->tails.end(), event->tails.begin(), event->tails.end());
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode)
{
    const standin::lock held;
    if (stream->capture)
        return cudaErrorIllegalState;
    enter_capture(origin = stream, ++captures);
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    const standin::lock held;
    if (stream != origin)
        return cudaErrorStreamCaptureUnmatched;
    *graph = new CUgraph_st{stream->tails};
    walk(stream->tails, ++walks, [](node &) {});
    bool joined = true;
    for (cudaStream_t other : streams)
        if (other->capture) {
            for (const auto &tail : other->tails)
                joined &= tail->visit == walks;
            other->tails = std::move(other->before_capture);
            other->capture = 0;
        }
    origin = nullptr;
    counted.graphs++;
    return joined ? cudaSuccess : cudaErrorStreamCaptureUnjoined;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *ready, cudaGraph_t graph, unsigned long long)
{
    *ready = new CUgraphExec_st{*graph};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream)
{
    counted.replays++;
    standin::queue(stream, [tails = graph->tails] { walk(tails, ++walks, [](node &next) { next.work(); }); });
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph)
{
    delete graph;
    return cudaSuccess;
}
