base: multi-embed-fivr5k.yaml
model: {variant: uni}
