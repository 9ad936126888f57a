base: multi-embed-fivr5k.yaml
model: {variant: multi-1}
