"""MarkLLM's samplers and detectors, driven by logits and token ids.

The folder is a checkout of github.com/THU-BPM/MarkLLM (112fa74), with its Cython `levenshtein`
built. Settings are its own, except that all use pivotmark's context of 4 and green ratio.
"""

import sys
from importlib import import_module
from types import SimpleNamespace

import torch
from transformers import BatchEncoding

from benchmarks.common.peers import stand_in

WIDTH = 4
# our scheme: (its module, its class, its settings file, changes)
PAIRS = {
    "gumbel": ("exp", "EXP", "EXP", {}),
    "greenlist": ("kgw", "KGW", "KGW", {"prefix_length": WIDTH, "gamma": 0.25}),
    "synthid": ("synthid", "SynthID", "SynthID", {}),
    "inverse": ("its_edit", "ITSEdit", "ITSEdit", {}),
    "reweight": ("unbiased", "UnbiasedWatermark", "Unbiased", {"prefix_length": WIDTH}),
    "dipmark": ("dip", "DIP", "DIP", {"prefix_length": WIDTH}),
    "permute-flip": ("pf", "PF", "PF", {"ngram": WIDTH}),
}


class Ids:
    """In place of a tokenizer, so that neither side is timed on tokenizing."""

    pad_token_id = eos_token_id = -1

    def __call__(self, ids, **options):
        ids = torch.tensor([ids])
        return BatchEncoding({"input_ids": ids, "attention_mask": torch.ones_like(ids)})

    def encode(self, ids, return_tensors=None, **options):
        return torch.tensor([ids]) if return_tensors else ids


class Peer:
    def __init__(self, folder, scheme, size):
        sys.path.append(str(folder))
        # Only its trained SynthID detector needs these.
        stand_in("evaluation.dataset", C4Dataset=None)
        stand_in("watermark.synthid.detector_bayesian_torch", RawBayesianDetector=None)
        package, name, file, changes = PAIRS[scheme]
        module = import_module(f"watermark.{package}.{package}")
        context = import_module("utils.transformers_config").TransformersConfig
        self.scheme, self.size, self.truth = scheme, size, None

        def model(input_ids, **options):
            """Its reweighting detector asks the model for each step's logits: these are exact."""
            return SimpleNamespace(logits=self.truth[None, 1:])

        model.device = "cpu"
        setup = context(model, Ids(), size, "cpu")
        setup.temperature = 1.0  # the logits are scaled already
        path = f"{folder}/config/{file}.json"
        self.config = getattr(module, f"{file}Config")(path, setup, **changes)
        self.config.top_k, self.config.temperature = 0, 1.0
        if scheme in ("dipmark", "reweight"):
            self.config.hash_key = bytes(range(128))  # unset in one and unseeded in the other
        self.mark = getattr(module, name)(path if scheme == "inverse" else self.config, setup)
        self.utils = self.mark.utils
        self.start()

    def start(self):
        """Before each text."""
        self.step = 0
        getattr(self.utils, "cc_history", set()).clear()
        self.utils.state_indicator = 0
        if self.scheme == "synthid":
            self.mark.logits_processor.state = None
        if self.scheme == "inverse":
            generator = torch.Generator().manual_seed(1)
            self.quantiles, self.order = self.utils.transform_key_func(generator, 256, self.size)

    def sample(self, logits, ids):
        """The body of its generation loop. Both are tensors with one row."""
        self.step += 1
        if self.scheme == "gumbel":
            self.utils.seed_rng(ids[0])
            uniforms = torch.rand(self.size, generator=self.utils.rng)
            return int(self.utils.exp_sampling(logits.softmax(-1), uniforms))
        if self.scheme == "inverse":
            quantile = self.quantiles[None, (self.step - 1) % 256]
            return int(
                self.utils.transform_sampling(logits.softmax(-1), self.order[None], quantile)
            )
        if self.scheme == "permute-flip":
            return int(self.utils.sample_next(logits, ids[0, -WIDTH:], 1.0, 1.0))
        marked = self.mark.logits_processor(ids, logits.clone())
        return int(torch.multinomial(marked.softmax(-1), 1))

    def score(self, ids, logits):
        """Large when marked. For ITSEdit, its statistic without the 500 permutations."""
        self.truth = logits
        getattr(self.utils, "cc_history", set()).clear()
        if self.scheme == "inverse":
            generator, keys = torch.Generator().manual_seed(1), self.utils.transform_key_func
            job = (torch.tensor(ids), 256, len(ids), generator, keys, self.size)
            return -float(self.utils.phi(*job, self.mark.transform_edit_score, normalize=True)[0])
        if self.scheme == "permute-flip":
            return float(self.utils.get_scores_by_t(ids).sum())
        score = float(self.mark.detect_watermark(ids)["score"])
        return -score if self.scheme in ("gumbel", "reweight") else score
