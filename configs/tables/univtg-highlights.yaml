# data.root is UniVTG's data/.
title: Highlights on YouTube Highlights and TVSum, as the mean over domains
notes:
  - "Published: UniVTG's paper (arXiv 2307.16715), and the README of yeliudev/R2-Tuning, which has its own features."
  - The paper's epochs were chosen on the test videos, as under protocol=published. So were the domains' intra weights.
columns: [mAP]
benchmarks:
  YouTube: {base: ../grounding/youtube.yaml, folder: youtube}
  TVSum: {base: ../grounding/tvsum.yaml, folder: tvsum}
stages:
  pretrain: {base: ../grounding/pretrain.yaml, seed: 0}
rows:
  - {name: UniVTG, published: [75.2, 81.0]}
  - {name: "UniVTG, pretrained", from: pretrain, published: [78.6, 84.6]}
  - {name: "UniVTG, zero-shot", from: pretrain, train: {epochs: 0, keep: last}, published: [53.9, 67.2]}
  - {name: R2-Tuning, quoted: [76.8, 86.4]}
