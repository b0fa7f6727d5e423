"""What the manual of 0.1.0 showed keeps working. Add to these lists; never take from them."""

import inspect
from pkgutil import resolve_name

import pytest
from manual import commands

from pivotmark import Verifier

# Each name, with the parameters that the manual passed by keyword.
NAMES = {
    "pivotmark:Document": "text",
    "pivotmark:Key.from_engine": "tokenizer",
    "pivotmark:Key.load": "",
    "pivotmark:Key.new": "name settings",
    "pivotmark:Key.cautions": "",
    "pivotmark:Key.describe": "",
    "pivotmark:Key.with_payload": "",
    "pivotmark:PivotmarkError": "",
    "pivotmark:Sampler.new_state": "seed free_bits",
    "pivotmark:Sampler.sample": "logits ids state",
    "pivotmark:Verifier": "assist test reference repair",
    "pivotmark:Verifier.check": "",
    "pivotmark:Verifier.check_each": "",
    "pivotmark:Verifier.check_many": "",
    "pivotmark:Verifier.evidence": "",
    "pivotmark:Verifier.stream": "",
    "pivotmark:for_transformers": "",
    "pivotmark:stats.efficiency": "delta share",
    "pivotmark:stats.least_favourable": "",
    "pivotmark:stats.passages": "method alpha marked",
    "pivotmark:stats.share": "method reference delta marked",
    "pivotmark:stats.test": "",
    "pivotmark:stats.tokens_needed": "delta power alpha",
    "pivotmark.documents.inputs:read_inputs": "",
    "pivotmark.generate.writer:Writer": "",
    "pivotmark.lab.experiments:run": "name size output seed",
    "pivotmark.lab.refit:main": "",
    "pivotmark.report.page:render_report": "",
    "pivotmark.report.templating:environment": "",
    "pivotmark.schemes:register": "",
    "pivotmark.schemes.greenlist": "",
    "pivotmark.schemes.scheme:Scheme": "",
    "pivotmark.settings:integer": "",
    "pivotmark.stats.discoveries:log10_qvalues": "",
    "pivotmark.stats.evidence:Score": "",
    "pivotmark.stats.laws:Binomial": "",
    "pivotmark.stats.marked:MarkedLaw": "",
}
CHECKING = "--key --test --alpha"
LAB = "--size --seed -o"
WRITING = f"{LAB} --test --score --pivots --model --prompts --scheme --texts --tokens"
OPTIONS = {
    "key new": "--tokenizer --alphabet --scheme --engine --payload-bits --name --set --device -o",
    "key import": "--tokenizer --config --device -o",
    "key export": "",
    "key show": "",
    "generate": "--key --model --temperature --max-tokens --top-k --top-p --count --seed --json "
    "--payload",
    "detect": f"{CHECKING} --assist --reference --column --no-repair --json --report",
    "scan": f"{CHECKING} -o --column --fdr --workers --ray --no-repair",
    "serve": f"{CHECKING} --assist --host --token-file --public --rate --allow-host --proxy "
    "--max-body",
    "watch": "--key --json --stop",
    "rewrite": "--key --model -o --attempts --min-similarity --embedding-model --entailment-model "
    "--payload --json",
    "lab efficiency": f"{LAB} --test --score --grid --trials --tokens",
    "lab boundary": f"{LAB} --test --score --grid --trials --tokens",
    "lab power": WRITING,
    "lab edits": f"{WRITING} --paraphraser --translator",
    "lab share": f"{LAB} --score --pivots --texts --tokens",
    "lab passages": f"{LAB} --score --pivots --texts --trials",
    "lab audit": f"{LAB} --key --model --human --temperature --alpha --prompts --paraphraser "
    "--translator --texts --tokens",
    "demo": "",
}


@pytest.mark.parametrize(("name", "parameters"), NAMES.items())
def test_names(name, parameters):
    found = resolve_name(name)
    assert set(parameters.split()) <= set(parameters and inspect.signature(found).parameters)


@pytest.mark.parametrize(("name", "options"), OPTIONS.items())
def test_options(name, options):
    assert set(options.split()) <= set().union(*commands()[f"pivotmark {name}"])


def test_fields(key, marked_text):
    verifier = Verifier(key)
    result = verifier.check(marked_text)
    row = result.to_dict()
    fields = "id verdict log10_pvalue test key tokens scored_tokens share passages intact key_id"
    assert {*fields.split(), "alpha", "decided_by"} <= set(row)
    assert {"estimate", "low", "high"} <= set(row["share"])
    assert {"start", "end", "log10_pvalue", "key"} <= set(row["passages"][0])
    shown = {
        "verdict detected log10_pvalue key share passages repairs payload alarms": result,
        "estimate low high": result.share,
        "low estimate high": result.intact,
        "start end log10_pvalue": result.passages[0],
        "feed result finish capacity": verifier.stream(),
        "pivots": verifier.evidence([marked_text]),
        "letters": key.vocabulary,
    }
    for names, holder in shown.items():
        assert [name for name in names.split() if not hasattr(holder, name)] == []
