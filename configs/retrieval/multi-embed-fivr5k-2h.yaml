base: multi-embed-fivr5k.yaml
model: {first_and_last: true}
