# A small PGL-SUM on the generated data of demo.yaml.
base: demo.yaml
model: {network: pgl-sum, heads: 2, parts: 2}
