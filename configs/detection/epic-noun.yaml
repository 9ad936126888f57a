# ActionFormer on the nouns of EPIC-Kitchens 100.
base: epic-verb.yaml
data:
  train: annotations/epic_kitchens_100_noun.json
  test: annotations/epic_kitchens_100_noun.json
  classes: 300
model: {smoothing: 0.1}
