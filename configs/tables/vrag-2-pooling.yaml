# data.root is as for ../retrieval/vrag-fivr5k.yaml.
title: "VRAG's table 2: how a clip's regions are pooled, on FIVR-5K"
notes:
  - The paper finds that this matters more than the mixing. The exact forms of the last two rows are Kino's.
base: ../retrieval/vrag-fivr5k.yaml
columns: [DSVR, CSVR, ISVR]
rows:
  - {name: Attention}
  - {name: Maximum, model.pooling: max}
  - {name: Mean, model.pooling: mean}
