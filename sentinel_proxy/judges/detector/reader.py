"""The second stage: a six-layer transformer, quantised to eight bits, that reads one passage at a time."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from sentinel_proxy.judges.detector.vocabulary import Vocabulary

_REMEMBERED = 8192


class Reader:
    """Runs in the calling thread, and releases the interpreter's lock while it does."""

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        # The graph is written with the fastest operators, which fusing would replace.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._model = onnxruntime.InferenceSession(str(folder / "reader.onnx"), options, ["CPUExecutionProvider"])
        self._vocabulary = Vocabulary(folder)
        self.logit = lru_cache(_REMEMBERED)(self._logit)
        """Return the logit of a masked passage."""

    def _logit(self, passage: str) -> float:
        tokens = np.array([self._vocabulary.tokens(passage)], np.int64)
        return float(self._model.run(None, {"tokens": tokens})[0].item())
