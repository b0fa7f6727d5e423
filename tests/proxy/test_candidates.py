"""What the key may choose from, and what text is let out."""

import asyncio

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pivotmark.generate.upstream.logprobs import Shaping
from pivotmark.generate.upstream.slots import Slots
from pivotmark.generate.upstream.stops import Stops

WORDS = [f" w{number:02}" for number in range(60)]


def server_law(logits, shaping, tempers_first):
    """As llama.cpp samples, or with the temperature first, as vLLM does."""
    order = np.argsort(-logits)[: shaping.top_k or None]
    chances = np.exp(logits[order] / (shaping.temperature if tempers_first else 1))
    chances /= chances.sum()
    kept = order[
        (chances.cumsum() - chances < shaping.top_p) & (chances >= shaping.min_p * chances[0])
    ]
    law = np.zeros(len(logits))
    law[kept] = np.exp(logits[kept] / shaping.temperature)
    return law / law.sum()


def test_candidates_have_the_servers_ratios_in_either_order_and_under_any_penalty():
    rng, counts = np.random.default_rng(0), []
    for _ in range(500):
        logits = rng.normal(0, 2, len(WORDS))
        cuts = rng.choice([0.5, 0.9, 1]), int(rng.choice([0, 5, 40])), rng.choice([0, 0.05])
        shaping, recent = Shaping(rng.uniform(0.3, 2), *cuts), rng.random(60) < rng.choice([0, 0.3])
        listed = [{"token": WORDS[at], "logprob": logits[at]} for at in np.argsort(-logits)[:20]]
        found = shaping.candidates(listed, "".join(np.array(WORDS)[recent]))
        counts.append(len(found))
        for tempers_first in (False, True):
            law = server_law(logits - recent * rng.exponential(2, 60), shaping, tempers_first)
            ratios = [law[WORDS.index(word)] / weight for word, weight in found.items()]
            assert all(ratio > 0 and np.isclose(ratio, ratios[0]) for ratio in ratios)
    assert np.mean(counts) > 4


def test_special_tokens_and_parts_of_characters_are_no_candidates():
    texts = [" a", "", "<|im_end|>", " \ufffd", "[TOOL_CALLS]", "<", ".\n", "b", "b"]
    found = Shaping(1.0).candidates([{"token": text, "logprob": -3} for text in texts])
    assert list(found) == [" a", "<"]


@given(st.lists(st.text("ab", max_size=3)), st.lists(st.text("ab", min_size=1, max_size=4)))
def test_no_part_of_a_stop_sequence_is_let_out(pieces, sequences):
    stops, out, whole = Stops(sequences), "", ""
    for piece in pieces:
        out, whole = out + stops.add(piece), whole + piece
        if stops.found:
            break
    assert out + stops.held == whole
    places = [whole.find(each) for each in sequences if each in whole]
    assert (len(out) == min(places)) if places else not stops.found


def test_a_conversation_comes_back_to_its_slot_and_others_leave_it_alone():
    async def main():
        slots, taken = Slots(3), []
        for prompt in ("a" * 999, "b" * 999, "a" * 300 + "c" * 999, "b" * 1500, "a" * 1500):
            async with slots.lend({"prompt": prompt}) as slot:
                taken.append(slot)
        return taken

    assert asyncio.run(main()) == [0, 1, 2, 1, 0]
