#pragma once

/* The bytes of memory that this process may fill: the machine's, or less under a container or a job scheduler. */
double kino_memory_limit(void);
