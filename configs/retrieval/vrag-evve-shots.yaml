base: vrag-evve.yaml
eval: {level: shot}
