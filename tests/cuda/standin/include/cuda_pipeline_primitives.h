/* Asynchronous copies to shared memory, which here arrive as late as they may. */
#pragma once

#include "../standin.h"

inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes) { standin::start_copy(to, from, bytes); }
inline void __pipeline_commit() { standin::commit_copies(); }
inline void __pipeline_wait_prior(size_t pending) { standin::finish_copies(pending); }
