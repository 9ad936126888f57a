# A small VASNet for the generated TVSum-style data of `make demo`, over five folds.
base: tvsum.yaml
data: {width: 16, ratings: ""}
model: {hidden: 32, dropout: 0.1}
train: {epochs: 20, lr: 0.003, schedule: cosine}
sources: >-
  `kino-demo-data DIR summarization` writes this data to DIR/summarization.
