/* What the library asks of its host, beyond kino/guest.h. */
#pragma once

#include "base/files.h"
#include "kino/guest.h"

/* Zeroed if there is no host. */
const kino_host_program *kino_host(void);
/* Whether there is a host, whose models' code is then no part of the running program. */
bool kino_has_host(void);
/* Whether the process is that host's, too. */
bool kino_is_guest(void);

/* Whether kino_lend_file has given that path its bytes. `bytes` may be NULL. */
bool kino_find_lent_file(const char *path, kino_bytes *bytes);
