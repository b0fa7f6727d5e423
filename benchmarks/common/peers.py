"""The engines' own detectors and samplers, loaded without starting the engines.

The folder is made outside the checkout, by `pip install --no-deps --target FOLDER` of
vllm==0.36.0, sglang==1.0.1, msgspec, textseal==0.0.5 and synthid-text==0.2.1.
"""

import hashlib
import importlib
import sys
import types
from pathlib import Path


def load(folder, module):
    """Import `module` under empty parent packages, so that their start-up code does not run."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    parts = module.split(".")
    for depth in range(1, len(parts)):
        stand_in(".".join(parts[:depth]), __path__=[str(Path(folder, *parts[:depth]))])
    return importlib.import_module(module)


def stand_in(name, **attributes):
    module = sys.modules.setdefault(name, types.ModuleType(name))
    module.__dict__.update(attributes)


def vllm(folder):
    """The module with vLLM's Gumbel samplers and detectors."""

    def derive(key, domain):
        return int.from_bytes(hashlib.sha256(domain + key.to_bytes(8)).digest()[:8])

    names = {"WatermarkPRFName": str, "WatermarkContextScope": str, "derive_watermark_key": derive}
    stand_in("vllm.config.watermarking", **names)
    stand_in("vllm.v1.worker.gpu.sample.gumbel", gumbel_sample=None)
    return load(folder, "vllm.v1.watermarking.gumbel")


def vllm_detector(folder, key):
    return vllm(folder).GumbelWatermarkDetector(key)
