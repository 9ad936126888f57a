base: vrag-fivr200k.yaml
eval: {level: shot}
