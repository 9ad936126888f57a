# The plug-in for mpirun. MPI=0 leaves it out; MPI_LIBRARY=mpich names another MPI to pkg-config.
MPI ?= 1
MPI_LIBRARY ?= ompi-c
$(eval $(call plugin,mpi,MPI,$(MPI_LIBRARY),libopenmpi-dev openmpi-bin,base/mpi))
