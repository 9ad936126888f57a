# data.root is as for ../retrieval/vrag-fivr5k.yaml.
title: "VRAG's table 1: how a region mixes its neighbours, on FIVR-5K"
notes:
  - The paper finds attention best. The exact forms of the other rows are Kino's.
base: ../retrieval/vrag-fivr5k.yaml
columns: [DSVR, CSVR, ISVR]
rows:
  - {name: Attention}
  - {name: Maximum, model.mixing: max}
  - {name: Mean, model.mixing: mean}
