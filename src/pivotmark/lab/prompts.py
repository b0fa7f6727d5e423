"""Prompts of many kinds, in two pools that share no topic: one to fit on and one to judge on."""

import random
from typing import Literal

_PROSE = (
    "Write a detailed essay about {}.",
    "Explain {} to a beginner, in several paragraphs.",
    "Tell a long story that involves {}.",
    "Write a blog post about {}.",
    "What are the main debates around {}? Answer in depth.",
    "Describe the history of {} in detail.",
    "Write a long letter to a friend about {}.",
    "Give me ten pieces of advice about {}, and explain each.",
    "Write a news report about {}.",
    "Write a speech about {}.",
)
_OTHER = (
    "Write a poem about {}.",
    "Write a Python program that has to do with {}, and explain it.",
    "Make up a word problem about {} and solve it step by step.",
    "Write a dialogue between two people about {}.",
)
_TOPICS = """
beekeeping, public libraries, volcanoes, chess, the printing press, sourdough bread, electric cars,
jazz, coral reefs, remote work, the Silk Road, vaccines, marathon running, inflation, lighthouses,
video games, the Moon landing, urban gardens, sleep, encryption, tea, glaciers, railways, opera,
wolves, recycling, ancient Egypt, job interviews, black holes, knitting, earthquakes, insurance,
street food, the Olympic Games, bridges, photography, deserts, learning a language, antibiotics,
sailing, elections, comic books, wind power, mushrooms, museums, databases, the Vikings, yoga,
whales, taxes, pottery, submarines, rainforests, advertising, clocks, cycling, the human heart,
castles, weather forecasts, chocolate, robots, camping, theatre, rivers, satellites, parenting,
mathematics, football, maps, birdwatching, small businesses, the Renaissance, dinosaurs, airports,
friendship, farming, telescopes, newspapers, architecture, adopting a dog
"""


def prompts(
    count: int, pool: Literal["fit", "judge"] = "judge", *, seed: int = 0, prose_only: bool = False
) -> list[str]:
    """`count` chat prompts; they repeat only once the pool is used up."""
    topics = [topic.strip() for topic in _TOPICS.split(",")][pool == "judge" :: 2]
    templates = _PROSE if prose_only else _PROSE + _OTHER
    every = [template.format(topic) for template in templates for topic in topics]
    random.Random(seed).shuffle(every)
    return [every[index % len(every)] for index in range(count)]
