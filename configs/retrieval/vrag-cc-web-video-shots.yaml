base: vrag-cc-web-video.yaml
eval: {level: shot}
