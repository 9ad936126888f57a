"""Prints PySceneDetect's cuts of each video named, and the seconds that it took once it was loaded."""

import json
import sys
import time

from scenedetect import ContentDetector, detect

if __name__ == "__main__":
    started = time.perf_counter()
    cuts = [[start.frame_num for start, _ in detect(path, ContentDetector())[1:]] for path in sys.argv[1:]]
    print(json.dumps({"cuts": cuts, "seconds": time.perf_counter() - started}))
