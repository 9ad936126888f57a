/* Several processes on this machine. */
#pragma once

/* The start of a command that runs a program as `count` ranks. Skips the test if Kino was built without MPI. */
const char *mpirun(int count);

/* A copy of this test program in the scratch folder, with the MPI plug-in beside it. */
const char *copy_of_self(void);
