# A small G-TAD under SSTAP, for the same generated data.
base: demo.yaml
model: {network: gtad, paths: 2, path_width: 4, context_bins: 2}
eval: {score: map}
