"""Make a key, let a real model write with it, and verify the text: all through the command."""

import json
import subprocess
import sys

import pytest
from marking import SMOLLM


def one_line(done):
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1
    return done.stderr


def test_a_real_models_answers_verify_from_text_alone(run, key_path):
    options = ("--temperature", 1, "--max-tokens", 60, "--count", 2, "--seed", 1, "--json")
    written = run("generate", "--key", key_path, "--model", SMOLLM, *options, "Tell a long story.")
    assert (written.returncode, written.stderr) == (0, "")
    rows = [json.loads(line) for line in written.stdout.splitlines()]
    assert rows[0]["text"] != rows[1]["text"]
    texts = "".join(json.dumps({"text": row["text"]}) + "\n" for row in rows)
    checked = run("detect", "--key", key_path, "--json", "-", stdin=written.stdout + texts)
    assert [json.loads(line)["verdict"] for line in checked.stdout.splitlines()] == ["detected"] * 4


def test_key_new_and_show_print_no_secret(run, tmp_path):
    made = run(
        "key",
        "new",
        "--tokenizer",
        "gpt2",
        "--set",
        "context_width=3",
        "-o",
        path := tmp_path / "bot.json",
    )
    shown = run("key", "show", path)
    assert made.returncode == shown.returncode == 0
    assert "context_width=3" in shown.stdout
    assert shown.stdout.split()[:2] == ["name", "bot"]
    assert (
        json.loads(path.read_text())["secret"]["secret"]
        not in made.stdout + made.stderr + shown.stdout
    )
    assert "exists" in one_line(run("key", "new", "--tokenizer", "gpt2", "-o", path))


def test_key_import_and_export(run, tmp_path):
    (config := tmp_path / "vllm.json").write_text('{"key": 20270101}')
    made = run(
        "key", "import", "vllm", "--tokenizer", "gpt2", "--config", config, "-o", tmp_path / "k"
    )
    assert "guess" in made.stderr
    assert "20270101" not in made.stdout + made.stderr
    assert json.loads(run("key", "export", "vllm", tmp_path / "k").stdout)["key"] == 20270101


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--model", SMOLLM, "--temperature", 0), "greedy"),
        (("--model", SMOLLM, "--top-k", 1), "greedy"),
        (("--model", SMOLLM, "--temperature", "nan"), "temperature"),
        (("--model", "gpt2"), "differs from the one that the key was made for"),
    ],
)
def test_generate_refuses_what_cannot_verify(run, key_path, options, cause):
    assert cause in one_line(run("generate", "--key", key_path, *options, "Hello"))


def test_a_missing_key_or_unknown_tokenizer_is_one_line(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "cannot read the key" in one_line(run("key", "show", tmp_path / "none"))
    assert "no/such" in one_line(run("key", "new", "--tokenizer", "no/such", "-o", tmp_path / "k"))
    assert not (tmp_path / "k").exists()


def without(packages, *args, stdin=""):
    code = f"import sys; sys.modules.update(dict.fromkeys({packages}))"
    code += "; import pivotmark.cli; pivotmark.cli.main()"
    command = [sys.executable, "-c", code, *map(str, args)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True)


def test_help_loads_nothing_heavy():
    assert "detect" in without(["numpy", "numba", "rich", "torch"], "--help").stdout


def test_detect_needs_neither_torch_nor_a_network_client(key_path, marked_text):
    absent = ["torch", "transformers", "httpx", "httpx2", "scipy.stats"]
    done = without(absent, "detect", "--key", key_path, "--json", "-", stdin=marked_text)
    assert json.loads(done.stdout)["verdict"] == "detected"


def test_a_missing_extra_gives_the_install_command(key_path):
    done = without(["torch"], "generate", "--key", key_path, "--model", SMOLLM, "Hello")
    assert "pivotmark[models]" in one_line(done)
