/* Asynchronous copies to shared memory, which here arrive as late as they may. */
#pragma once

#include "../standin.h"

inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes)
{
    standin::own_copies().start(to, from, bytes);
}
inline void __pipeline_commit() { standin::own_copies().commit(); }
inline void __pipeline_wait_prior(size_t pending) { standin::own_copies().finish(pending); }
