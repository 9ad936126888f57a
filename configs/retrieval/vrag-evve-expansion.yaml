base: vrag-evve.yaml
eval: {expansion: 10}
