# data.root has features.h5, manifest.csv and related.csv: edited copies of MSR-VTT's clips, as docs/results.md describes.
title: VRAG's ablations on edited copies of MSR-VTT's clips
notes:
  - Every row trains on the copies. Related is another test of the same weights, in which clips of one upload belong together.
  - The rows from Table 1 on change one thing of the paper's layout, which has no shortcut and no share of the input.
base: ../retrieval/own-data.yaml
benchmarks:
  Copies: {columns: [mAP]}
  Related: {columns: [mAP], evaluate: {data.manifest: related.csv}}
rows:
  - {name: retrieval/own-data}
  - {name: Whitening alone, train.epochs: 0}
  - {name: No share of the input, eval.input_share: 0}
  - {name: Triplet loss, train.loss: triplet}
  - {name: The paper's layout, model.shortcut: false, eval.input_share: 0, train.weight_decay: 1}
  - {name: "Table 1: mixing by maximum", like: The paper's layout, model.mixing: max}
  - {name: "Table 1: mixing by mean", like: The paper's layout, model.mixing: mean}
  - {name: "Table 2: pooling by maximum", like: The paper's layout, model.pooling: max}
  - {name: "Table 2: pooling by mean", like: The paper's layout, model.pooling: mean}
  - {name: "Table 3: one matrix for queries and keys", like: The paper's layout, model.shared_projection: true}
  - {name: "Table 4: without the input", like: The paper's layout, model.parts: no_input}
  - {name: "Table 4: the last layer alone", like: The paper's layout, model.parts: last}
  - {name: "Table 5: shots, by Chamfer", like: The paper's layout, eval.level: shot}
  - {name: "Table 5: shots, by symmetric Chamfer", like: The paper's layout, eval: {level: shot, similarity: symmetric}}
