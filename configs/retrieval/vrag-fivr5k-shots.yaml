base: vrag-fivr5k.yaml
eval: {level: shot}
