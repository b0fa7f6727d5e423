import json
from collections import Counter

import numpy as np
import pytest
from marking import word_key
from scipy import stats
from servers import smollm_gguf

from pivotmark import PivotmarkError, Verifier, for_llama_cpp

llama_cpp = pytest.importorskip("llama_cpp")

STORY = [{"role": "user", "content": "Write a long story about a fox."}]


@pytest.fixture(scope="module")
def llama():
    return llama_cpp.Llama(str(smollm_gguf()), n_threads=1, n_threads_batch=1, verbose=False)


def test_answers_are_marked_and_a_seed_repeats_them(llama):
    chat = for_llama_cpp(llama, word_key(1)).create_chat_completion
    ask = {"temperature": 1.1, "max_tokens": 100}
    text = chat(STORY, **ask, seed=1)["choices"][0]["message"]["content"]
    assert Verifier(word_key(1)).check(text).detected
    llama.reset()
    chunks = chat(STORY, **ask, seed=1, stream=True)
    assert "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks) == text
    assert chat(STORY, **ask, seed=2)["choices"][0]["message"]["content"] != text


def test_the_key_chooses_after_temperature_and_truncation(llama, monkeypatch):
    monkeypatch.setattr("pivotmark.Sampler.start.__kwdefaults__", {"free_bits": 0.0})
    pieces = [llama.detokenize([token]) for token in range(llama.n_vocab())]
    monkeypatch.setattr(llama, "detokenize", lambda tokens: pieces[tokens[0]])
    llama.reset()
    llama.eval(llama.tokenize(b"The old man saw a"))
    logits = np.ctypeslib.as_array(llama._ctx.get_logits_ith(-1), (llama.n_vocab(),))
    likeliest = np.argsort(-logits)[:5]
    chances = np.exp((logits[likeliest] - logits.max()) / 0.4, dtype=float)
    seen, llama._sampler = Counter(), None
    for number in range(200):
        llama.set_seed(number)
        seen[
            for_llama_cpp(llama, word_key(number)).sample(top_k=5, top_p=1, min_p=0, temp=0.4)
        ] += 1
    assert (
        stats.chisquare([seen[t] for t in likeliest], chances / chances.sum() * 200).pvalue > 1e-3
    )


def test_greedy_prose_is_refused_and_greedy_json_is_left_alone(llama):
    chat = for_llama_cpp(llama, word_key(1)).create_chat_completion
    for settings in ({"temperature": 0}, {"top_k": 1}, {"mirostat_mode": 2}):
        with pytest.raises(PivotmarkError):
            chat(STORY, max_tokens=2, **settings)
    wanted = {"type": "json_object", "schema": {"enum": ["fox"]}}
    reply = chat(STORY, temperature=0, response_format=wanted)
    assert json.loads(reply["choices"][0]["message"]["content"]) == "fox"
