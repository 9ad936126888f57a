# data.root is as for ../retrieval/vrag-fivr5k.yaml.
title: "VRAG's table 4: the layers whose outputs are pooled, on FIVR-5K"
notes:
  - The paper finds all of them best. The exact forms of the other rows are Kino's.
base: ../retrieval/vrag-fivr5k.yaml
columns: [DSVR, CSVR, ISVR]
rows:
  - {name: All}
  - {name: Without the input, model.parts: no_input}
  - {name: The graph's layers, model.parts: layers}
  - {name: The last layer, model.parts: last}
