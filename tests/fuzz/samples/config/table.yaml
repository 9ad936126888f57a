title: A table
base: base.yaml
seeds: 2
seeded: [data.split_seed]
benchmarks:
  one: {columns: [AR@50, AR@100]}
x: data.labelled_fraction
rows:
  - &plain {name: BMN, model: {mean_teacher: false}, published: [1.5, ~]}
  - {name: SSTAP, like: BMN, grid: {data.labelled_fraction: [0.1, 0.5], data.features: [[a.h5, b.h5]]}}
  - {<<: *plain, name: Again, x: 1}
  - {name: Cited, quoted: {AR@50: 40}}
