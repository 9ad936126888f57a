# data.root is as for ../retrieval/multi-embed-fivr5k.yaml.
title: "The multi-embedding model's table 3: the two scales, on FIVR-5K"
notes:
  - The sizes, in pixels each way, are Kino's choice.
base: ../retrieval/multi-embed-fivr5k.yaml
columns: [DSVR, CSVR, ISVR]
rows:
  - {name: 64 and 32, model: {high: 64, low: 32}}
  - {name: 64 and 16, model: {high: 64, low: 16}}
  - {name: 32 and 16, model: {high: 32, low: 16}}
