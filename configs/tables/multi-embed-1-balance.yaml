# data.root is as for ../retrieval/multi-embed-fivr5k.yaml.
title: "The multi-embedding model's table 1: pairs balanced k:k, on FIVR-5K"
notes:
  - Only Multi-2 trains on pairs, so k cannot change the other two.
base: ../retrieval/multi-embed-fivr5k.yaml
columns: [DSVR, CSVR, ISVR]
x: train.balance
grid: {train.balance: [1, 2, 4]}
rows:
  - {name: Uni, model.variant: uni}
  - {name: Multi-1, model.variant: multi-1}
  - {name: Multi-2}
