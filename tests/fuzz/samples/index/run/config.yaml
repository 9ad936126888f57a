task: "grounding"
seed: 0
