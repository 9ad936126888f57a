/* What this build was made from. The Makefile writes the values. */
#pragma once

extern const char kino_version[];
extern const char kino_commit[];           /* "unknown" outside a git checkout */
extern const char kino_code_fingerprint[]; /* of every source file, committed or not */
