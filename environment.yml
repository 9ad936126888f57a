# Everything that Kino builds against, for a machine where you are not root. docs/install.md has the commands.
name: kino
channels: [conda-forge, nodefaults]
dependencies:
  - c-compiler
  - make
  - pkg-config
  - openblas
  - hdf5
  - yaml
  - curl # these three are for cJSON and libcsv, which conda-forge lacks: make builds them into the environment
  - unzip
  - tar
  - libmatio
  - libzip
  - zlib
  - libdeflate
  - xxhash
  - liblzf
  - icu
  - pcre2
  - cmocka # for `make test`
  # Each of the rest serves one plug-in, and may be left out.
  - ffmpeg
  - openssl
  - openmpi
