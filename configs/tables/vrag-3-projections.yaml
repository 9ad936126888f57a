# data.root is as for ../retrieval/vrag-fivr5k.yaml.
title: "VRAG's table 3: the matrices for queries and keys, on FIVR-5K"
notes:
  - The paper finds separate ones better.
base: ../retrieval/vrag-fivr5k.yaml
columns: [DSVR, CSVR, ISVR]
rows:
  - {name: Separate}
  - {name: Shared, model.shared_projection: true}
