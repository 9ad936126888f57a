"""VASNet's scores for one video: the arguments are WEIGHTS FEATURES. It makes no shots and no summary."""

import json
import sys

import numpy as np
import torch
import vasnet
from safetensors.torch import load_file


def main() -> None:
    weights, video = sys.argv[1:]
    with torch.device("meta"):
        model = vasnet.build(vasnet.SIZES["paper"]).eval()
    model.load_state_dict(load_file(weights), assign=True)
    with torch.inference_mode():
        print(json.dumps(model(torch.from_numpy(np.load(video))[None])[0].tolist()))


if __name__ == "__main__":
    main()
