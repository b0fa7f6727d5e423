"""vLLM's own loader, request slots and sampler drive the processor, on a CPU and a toy model.

The sampler's three Triton kernels are replaced by PyTorch, and `Engine` stands in for the model
runner and the rejection sampler.
"""

from collections import Counter
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from marking import SMOLLM, word_key
from scipy import stats

from pivotmark import Verifier
from pivotmark.generate.spellings import spellings

vllm = pytest.importorskip("vllm")

PROCESSOR = "pivotmark.generate.adapters.vllm:VllmProcessor"
SIZE, CPU, PROMPT = 3000, torch.device("cpu"), [5, 6, 7]


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    from vllm.v1.worker.cpu import buffer_utils, sampler

    def temper(logits, slots, temperatures):
        logits /= torch.where(temperatures == 0, 1, temperatures)[slots, None]

    def draw(logits, *_, **__):
        return logits.softmax(1).multinomial(1)[:, 0]

    torch.manual_seed(0)
    gpu = "vllm.v1.worker.gpu"
    monkeypatch.setattr(f"{gpu}.buffer_utils.UvaBuffer", buffer_utils.UvaBuffer)
    monkeypatch.setattr(f"{gpu}.sample.sampler.gumbel_sample", draw)
    monkeypatch.setattr(f"{gpu}.sample.states.apply_min_p", sampler._apply_min_p)
    monkeypatch.setattr(f"{gpu}.sample.states.apply_temperature", temper)
    with torch.compiler.set_stance("force_eager"):
        yield


@cache
def is_word():
    return [piece[:1] == b" " and piece[1:].isalpha() for piece in spellings(SMOLLM)[:SIZE]]


def model(ids):
    logits = np.random.default_rng(ids[-3:]).normal(0, 3, SIZE)
    return torch.tensor(np.where(is_word(), logits, -50), dtype=torch.float32)


class Engine:
    def __init__(self, key, monkeypatch, processors=(PROCESSOR,)):
        from vllm.v1.worker.gpu.sample.logits_processor import build_custom_logits_processors
        from vllm.v1.worker.gpu.sample.sampler import Sampler
        from vllm.v1.worker.gpu.states import RequestState

        monkeypatch.setenv("PIVOTMARK_KEY", key.to_json())
        config = SimpleNamespace(speculative_config=None, reasoning_config=None)
        config.additional_config, config.model_config = {}, SimpleNamespace(tokenizer=SMOLLM)
        self.states, self.ids = RequestState(3, 256, 256, 2, SIZE, CPU), {}
        loaded = build_custom_logits_processors(config, self.states, False, processors)
        self.sampler = Sampler(config, 3, SIZE, CPU, self.states, custom_logits_processors=loaded)

    def add(self, name, **settings):
        ids = self.ids.setdefault(name, list(PROMPT))
        self.states.add_request(name, len(PROMPT), ids, 0, 200)
        slot = self.states.req_id_to_index[name]
        self.states.all_token_ids.gpu[slot, : len(ids)] = torch.tensor(ids)
        self.sampler.add_request(slot, vllm.SamplingParams(**settings))
        self.sampler.sampling_states.apply_staged_writes()

    def step(self, **drafts):
        """Each named request gets a row, and one more for each of its draft tokens."""
        slots = [self.states.req_id_to_index[name] for name in drafts]
        rows = [
            (slot, depth, self.ids[name] + draft[:depth])
            for slot, (name, draft) in zip(slots, drafts.items(), strict=True)
            for depth in range(len(draft) + 1)
        ]
        layout = torch.tensor([(slot, len(ids) - 1, ids[-1], depth) for slot, depth, ids in rows]).T
        logits = torch.stack([model(ids) for *_, ids in rows])
        batch = (layout[0], torch.tensor(slots), np.array(slots), *layout[1:], np.zeros(len(slots)))
        sampled = iter(self.sampler.sample(logits, *batch)[0].tolist())
        for slot, (name, draft) in zip(slots, drafts.items(), strict=True):
            ids, own = self.ids[name], [next(sampled) for _ in range(len(draft) + 1)]
            for token, drafted in zip(own, [*draft, None], strict=True):
                self.states.all_token_ids.gpu[slot, len(ids)] = token
                ids.append(token)
                if token != drafted:
                    break

    def text(self, name):
        return b"".join(spellings(SMOLLM)[token] for token in self.ids[name][3:]).decode()


SETTINGS = {"temperature": 1.3, "top_k": 50, "top_p": 0.9, "min_p": 0.02, "seed": 1}


def test_marks_hold_through_drafts_reordered_rows_and_reused_slots(monkeypatch):
    from vllm.sampling_params import StructuredOutputsParams

    engine = Engine(word_key(1), monkeypatch)
    engine.add("a", **SETTINGS)
    engine.add("b", temperature=1.5, seed=2)
    for turn in range(80):
        if turn == 40:
            engine.states.remove_request("b")
            engine.add("json", seed=3, structured_outputs=StructuredOutputsParams(regex=".*"))
        guess = int(model(engine.ids["a"]).argmax())
        drafts = {"a": [guess, int(model(engine.ids["a"] + [guess]).argmax())]}
        drafts["b" if turn < 40 else "json"] = []
        engine.step(**dict(reversed(drafts.items())) if turn % 2 else drafts)
    assert len(engine.ids["a"]) > 100  # many drafts were accepted
    found = Verifier(word_key(1)).check_many(map(engine.text, ["a", "b", "json"]))
    assert [result.detected for result in found] == [True, True, False]


@pytest.mark.parametrize("others", [0, 1])
def test_a_preempted_answer_goes_on_with_what_the_key_spent(monkeypatch, others):
    engine = Engine(word_key(1), monkeypatch)
    engine.add("a", **SETTINGS)
    for _ in range(9):
        engine.step(a=[])
    processor = engine.sampler.logits_processors[-1]
    before = processor._requests[engine.states.req_id_to_index["a"]].answer
    engine.add("b", seed=2)
    engine.states.remove_request("a")
    engine.add("c", seed=3) if others else engine.states.remove_request("b")
    engine.add("a", **SETTINGS)
    engine.step(a=[])
    assert processor._requests[engine.states.req_id_to_index["a"]].answer is before
    assert before.ids == engine.ids["a"][3:]


def test_over_keys_a_token_has_the_distribution_that_vllm_gives_it(monkeypatch):
    monkeypatch.setattr("pivotmark.Sampler.start.__kwdefaults__", {"free_bits": 0.0})
    monkeypatch.setattr("pivotmark.generate.adapters.vllm._CANDIDATES", 3)
    seen = Counter()
    for number in range(400):
        engine = Engine(word_key(number), monkeypatch)
        engine.add("a", **SETTINGS | {"seed": number})
        engine.step(a=[])
        seen[engine.ids["a"][-1]] += 1
    plain = Engine(word_key(0), monkeypatch, processors=())
    plain.add("a", **SETTINGS)
    slot, zero = torch.tensor([plain.states.req_id_to_index["a"]]), torch.tensor([0])
    batch = (slot, slot, slot.numpy(), zero, zero, zero, None)
    law = plain.sampler.apply_sampling_params(model(PROMPT)[None], *batch)[0].double().softmax(0)
    [left] = law.numpy().nonzero()
    assert 3 < len(left) < 50
    assert stats.chisquare([seen[token] for token in left], law[left] * 400).pvalue > 1e-3


def test_requests_that_can_carry_no_mark_are_refused_on_admission():
    from vllm.v1.worker.gpu.sample import logits_processor

    validate = logits_processor.build_custom_logits_processors_params_validator([PROCESSOR])
    validate(vllm.SamplingParams())
    for settings in ({"temperature": 0}, {"top_k": 1}, {"logprobs": 0}):
        with pytest.raises(vllm.exceptions.VLLMValidationError, match="mark"):
            validate(vllm.SamplingParams(**settings))
