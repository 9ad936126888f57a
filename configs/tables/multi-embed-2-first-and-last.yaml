# data.root is as for ../retrieval/multi-embed-fivr5k.yaml. The keyframes need each shot's first, middle and last frame.
title: "The multi-embedding model's table 2: a shot's middle frame, or its first and last (2h), on FIVR-5K"
base: ../retrieval/multi-embed-fivr5k.yaml
columns: [DSVR, CSVR, ISVR]
grid: {model.first_and_last: [false, true]}
rows:
  - {name: Uni, model.variant: uni}
  - {name: Multi-1, model.variant: multi-1}
  - {name: Multi-2}
