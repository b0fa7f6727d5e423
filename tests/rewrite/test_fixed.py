import pytest

from pivotmark.rewrite.fixed import what_changed
from pivotmark.units.tokens import Tokenizer


@pytest.mark.parametrize(
    ("original", "rewritten", "kind"),
    [
        ("It cost $1,200.50 in 2019.", "The price was $1,200.50 in 2019.", None),
        ("It cost $1,200.", "It cost 1,200.", "number"),
        ("It fell to -5.", "It fell to 5.", "number"),
        ("It is 5 km away.", "It is 5 miles away.", "number"),
        ("There were 5 dead and 3 hurt.", "There were 3 dead and 5 hurt.", "number"),
        ("Twelve men came.", "Eleven men came.", "number"),
        ("Twelve men came.", "There came twelve men.", None),
        ("Men came.", "Some 40 men came.", "number"),
        ("However, the plan failed.", "Unfortunately, it failed.", None),
        ("In London it rained.", "Rain fell on London.", None),
        ("Okonkwo left.", "He left.", "name"),
        ("John left.", "He left.", "name"),
        ("We met Mr. Brown.", "We met Mr. Green.", "name"),
        ("We met Ann.", "We met Anna and Ann.", "name"),
        ("New York is big.", "York is big.", "name"),
        ("Ann Lee met Bo Ray.", "Ann Ray met Bo Lee.", "name"),
        ("It's Ann's “last word” now.", "Now it is the “last word” of Ann.", None),
        ("He said “maybe later”.", "He said “perhaps later”.", "quotation"),
        ("He said 'it's late' to us.", "He said it's late to us.", "quotation"),
        ("Call `run(x)` first.", "First, call `run(x)`.", None),
        ("Call `run(x)` first.", "Call `run(y)` first.", "code"),
        ("Set max_size first.", "Set the size first.", "code"),
        ("Pass --force to it.", "Pass force to it.", "code"),
        ("See https://example.org/a.", "See https://example.org/b.", "code"),
        ("See [this](a.md) now.", "See this now.", "code"),
        ("It is **very** hot.", "It is very hot.", "code"),
        ("It didn't work.", "It did not work.", None),
        ("It didn't work.", "It worked.", "denial"),
    ],
)
def test_what_changed(key, original, rewritten, kind):
    assert what_changed(original, rewritten, Tokenizer.of(key.vocabulary)) == kind
