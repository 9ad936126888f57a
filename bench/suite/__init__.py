"""The benchmarks behind `make bench`; bench/README.md describes each part."""
