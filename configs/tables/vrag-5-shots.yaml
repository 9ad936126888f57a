# data.root is as for ../retrieval/vrag-fivr5k.yaml.
title: "VRAG's table 5: the shot threshold and the similarity, on FIVR-5K"
notes:
  - The paper finds more shots, from a higher threshold, better, and Chamfer better than its symmetric form.
  - The paper's threshold is 0.75. The others are Kino's choice.
base: ../retrieval/vrag-fivr5k.yaml
columns: [DSVR, CSVR, ISVR]
x: eval.shot_threshold
grid: {eval.shot_threshold: [0.5, 0.6, 0.7, 0.75, 0.8]}
rows:
  - {name: Chamfer, eval.level: shot}
  - {name: Symmetric Chamfer, eval: {level: shot, similarity: symmetric}}
