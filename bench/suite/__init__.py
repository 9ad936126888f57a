"""The benchmarks behind `make bench`; docs/performance.md describes each part."""
