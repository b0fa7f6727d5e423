"""Each engine's own detector and sampler behind one interface, beside the same key in pivotmark.

`detect(list of id lists)` gives the stock p-values (for SynthID, which has none, the normal tail
of the mean g). `sample(logits, contexts)` gives a token per row.
"""

import types
from collections.abc import Callable
from typing import NamedTuple

import torch
import transformers
from scipy.stats import norm

from benchmarks.common import peers
from pivotmark import Key

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SECRET = 0x1D2C3B4A59687766
LAYER_KEYS = [(SECRET * (layer + 1) ** 3) % (2**61 - 1) for layer in range(30)]


class Stock(NamedTuple):
    key: Key
    detect: Callable | None
    sample: Callable | None


def imported(engine, **settings):
    return Key.from_engine(engine, settings, tokenizer=TOKENIZER, device="cpu")


def draw(logits):
    return torch.multinomial(logits.softmax(-1), 1)[:, 0]


def vllm(folder, size):
    module = peers.vllm(folder)
    detector, marker = module.GumbelWatermarkDetector(SECRET), module.GumbelWatermarker(SECRET)
    return Stock(
        imported("vllm", key=SECRET),
        lambda rows: [detector.detect(ids).p_value for ids in rows],
        lambda logits, contexts: marker.sample(logits, contexts).token_ids,
    )


def vllm_dual(folder, size):
    module = peers.vllm(folder)
    detector = module.DualKeyGumbelWatermarkDetector(SECRET)
    marker = module.DualKeyGumbelWatermarker(SECRET)
    return Stock(
        imported("vllm", key=SECRET, algorithm="dual_key_gumbel"),
        lambda rows: [detector.detect(ids).p_value for ids in rows],
        lambda logits, contexts: torch.where(
            torch.rand(len(logits)) < marker.alpha,
            marker.target_watermarker.sample(logits, contexts).token_ids,
            marker.draft_watermarker.sample(logits, contexts).token_ids,
        ),
    )


def sglang(folder, size):
    package = "sglang.srt.sampling.watermarking.gumbel"
    detector = peers.load(folder, f"{package}.detector").WatermarkDetector(f"{SECRET:x}")
    algorithm = peers.load(folder, f"{package}.algorithm")

    def sample(logits, contexts):
        hashes = algorithm.hash_contexts(contexts, torch.full((len(logits),), contexts.shape[1]))
        keys = torch.full((len(logits),), SECRET)
        return algorithm.select_watermark_tokens_torch(logits.softmax(-1), hashes, keys)

    return Stock(
        imported("sglang", key=f"{SECRET:x}"),
        lambda rows: [detector.detect_tokens(ids).combined.p_value for ids in rows],
        sample,
    )


def sglang_synthid(folder, size):
    peers.load(folder, "sglang.kernels.ops.sampling.synthid")
    algorithm = peers.load(folder, "sglang.srt.sampling.watermarking.synthid.algorithm")
    start, keys = algorithm.compute_hash_iv(LAYER_KEYS), torch.tensor(LAYER_KEYS)

    def sample(logits, contexts):
        top, every = logits.topk(min(1024, size)), torch.ones(len(logits), dtype=torch.bool)
        hashes = algorithm.hash_contexts(contexts, start)
        scores = algorithm.synthid_tournament_torch(top.values, top.indices, hashes, keys, every)
        return top.indices.gather(1, draw(scores)[:, None])[:, 0]

    return Stock(imported("sglang-synthid", keys=LAYER_KEYS), None, sample)


def tensorrt(folder, size):
    """Its code needs a GPU build of the engine, so there is nothing to run beside ours."""
    return Stock(imported("tensorrt-llm", key=SECRET), None, None)


def textseal(folder, size):
    config = peers.load(folder, "textseal.common.watermark.core").WatermarkConfig(SECRET, ngram=4)
    as_given = types.SimpleNamespace(vocab_size=size, encode=lambda ids, **_: ids)
    detector = peers.load(folder, "textseal.posthoc.detector").GumbelmaxDetector(as_given, config)
    marker = peers.load(folder, "textseal.posthoc.generator").GumbelmaxGenerator
    settings = types.SimpleNamespace(wm_args=config)

    def detect(rows):
        scores = [detector.get_scores_by_t([ids], "v2", seen_windows=set())[0] for ids in rows]
        return [detector.get_pvalue(sum(own), len(own), 1e-200) for own in scores]

    return Stock(
        imported("textseal", secret_key=SECRET, ngram=4),
        detect,
        lambda logits, contexts: marker.sample_next(settings, logits, contexts, 1.0, 1.0),
    )


def greenlist(folder, size, **settings):
    config = transformers.WatermarkingConfig(**{"hashing_key": SECRET + 1, **settings})
    model = transformers.GPT2Config(vocab_size=size, bos_token_id=0, eos_token_id=0)
    marker = config.construct_processor(size, "cpu")

    def detect(rows):
        detector = transformers.WatermarkDetector(model, "cpu", config)
        return [detector(torch.tensor([ids]), return_dict=True).p_value[0] for ids in rows]

    return Stock(
        imported("transformers-greenlist", vocab_size=size, **config.to_dict()),
        detect,
        lambda logits, contexts: draw(marker(contexts, logits)),
    )


def greenlist_selfhash(folder, size):
    return greenlist(folder, size, seeding_scheme="selfhash", context_width=4)


def _tournament(engine, marker, updated):
    def detect(rows):
        ids = torch.tensor(rows)
        values, scored = marker.compute_g_values(ids), marker.compute_context_repetition_mask(ids)
        count = scored.sum(1) * len(LAYER_KEYS)
        return norm.sf(((values.sum(2) * scored).sum(1) - count / 2) / (count / 4).sqrt())

    def sample(logits, contexts):
        tokens = torch.arange(logits.shape[1]).expand(logits.shape)
        values = marker.sample_g_values(marker._compute_keys(contexts, tokens)[0])
        return draw(updated(logits, values))

    key = imported(engine, keys=LAYER_KEYS, ngram_len=5, sampling_table_size=65536)
    return Stock(key, detect, sample)


def transformers_synthid(folder, size):
    config = transformers.SynthIDTextWatermarkingConfig(ngram_len=5, keys=LAYER_KEYS)
    marker = config.construct_processor(size, "cpu")
    return _tournament("transformers-synthid", marker, marker.update_scores)


def deepmind_synthid(folder, size):
    module = peers.load(folder, "synthid_text.logits_processing")
    marker = module.SynthIDLogitsProcessor(
        ngram_len=5, keys=LAYER_KEYS, sampling_table_size=65536, sampling_table_seed=0,
        context_history_size=1024, temperature=1.0, top_k=size, device=torch.device("cpu"),
    )  # fmt: skip
    return _tournament("deepmind-synthid", marker, module.update_scores)


ENGINES = {
    "vllm": vllm,
    "vllm, two keys": vllm_dual,
    "sglang": sglang,
    "sglang-synthid": sglang_synthid,
    "tensorrt-llm": tensorrt,
    "textseal": textseal,
    "transformers-greenlist": greenlist,
    "transformers-greenlist, selfhash": greenlist_selfhash,
    "transformers-synthid": transformers_synthid,
    "deepmind-synthid": deepmind_synthid,
}
