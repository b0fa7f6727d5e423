import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pivotmark.documents.inputs import read_bytes

ANSWER = "珊瑚礁 is 😀 alive."
ASKED, REPLY = {"role": "user", "content": "Why?"}, {"role": "assistant", "content": ANSWER}
PARTS = [{"type": "thinking", "text": "Hm."}, {"type": "text", "text": ANSWER}]
LOGS = {
    "messages": {"messages": [{"role": "system", "content": "Be brief."}, ASKED, REPLY]},
    "tools": {"messages": [ASKED, REPLY | {"content": None}, ASKED | {"role": "tool"}, REPLY]},
    "parts": {"role": "assistant", "content": PARTS},
    "choices": {"choices": [{"message": REPLY}]},
    "completion": {"choices": [{"text": ANSWER}]},
    "both ways": {"messages": [ASKED], "response": {"choices": [{"message": REPLY}]}},
    "batch": {"response": {"body": {"choices": [{"message": REPLY}]}}},
    "sharegpt": {
        "conversations": [{"from": "human", "value": "?"}, {"from": "gpt", "value": ANSWER}]
    },
    "list": [ASKED, REPLY],
}


def texts(name, text, **options):
    return [each.error or each.text for each in read_bytes(name, text.encode(), **options)]


@pytest.mark.parametrize("shape", LOGS)
def test_only_the_assistants_words_are_read(shape):
    assert texts("log.jsonl", json.dumps(LOGS[shape])) == [ANSWER]
    assert texts("log.json", json.dumps(LOGS[shape], indent=2)) == [ANSWER]


def test_other_layouts_of_a_log(tmp_path):
    assert texts("log.jsonl", f"{json.dumps(ASKED)}\n{json.dumps(REPLY)}") == [ANSWER]
    assert texts("log.txt", json.dumps(LOGS["choices"])) == [ANSWER]
    assert texts("log.json", json.dumps(LOGS["choices"], indent=1) * 2) == [ANSWER] * 2
    assert "no text by the assistant" in texts("log.jsonl", json.dumps({"messages": [ASKED]}))[0]
    pq.write_table(pa.Table.from_pylist([LOGS["messages"]]), path := tmp_path / "log.parquet")
    (document,) = read_bytes("log.parquet", path.read_bytes())
    assert (document.text, document.prompt) == (ANSWER, "Why?")


def test_each_choice_stands_alone():
    reply = {"id": "c", "choices": [{"message": REPLY}, {"message": REPLY | {"content": "No."}}]}
    documents = read_bytes("r.json", json.dumps(reply).encode())
    assert [(d.id, d.text) for d in documents] == [("c: answer 1", ANSWER), ("c: answer 2", "No.")]


@pytest.mark.parametrize(
    "path",
    ["a.b", "log.turns", "log.turns.content", "Log.turns.-1.content", "log.turns[1].content"],
)
def test_a_column_may_be_a_dotted_path(path):
    row = {"a.b": ANSWER, "log": {"turns": [ASKED, REPLY], "user": 7}, "text": "Other."}
    (document,) = read_bytes("r.jsonl", json.dumps(row).encode(), column=path, id_column="log.user")
    assert (document.id, document.text) == (7, ANSWER)


def chunk(piece, choice=0):
    return json.dumps({"choices": [{"index": choice, "delta": {"content": piece}}]})


STREAMS = {
    "sse.txt": lambda piece: f": ping\r\n\r\ndata: {chunk(piece)}\r\n\r\n",
    "chunks.jsonl": lambda piece: chunk(piece) + "\n",
    "ollama.json": lambda piece: json.dumps({"message": {"content": piece}, "done": False}) + "\n",
    "blocks.log": lambda piece: "event: content_block_delta\ndata: {}\n\n".format(
        json.dumps({"type": "content_block_delta", "delta": {"type": "text_delta", "text": piece}})
    ),
}


@pytest.mark.parametrize("name", STREAMS)
def test_a_saved_stream_is_put_together(name):
    pieces = ["珊瑚", "礁 is \ud83d", "\ude00 al", "ive."]
    assert texts(name, "".join(map(STREAMS[name], pieces))) == [ANSWER]


def test_a_stream_may_be_saved_with_its_headers():
    saved = f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: {chunk('a')}\n\n"
    (document,) = read_bytes("out.txt", saved.encode())
    assert (document.text, document.unread) == ("a", [])


def test_streams_and_choices_stay_apart_and_a_broken_line_is_named():
    lines = [chunk("a"), chunk("x", 1), chunk("b"), "[DONE]", chunk("c"), '{"choi']
    documents = list(read_bytes("s.txt", "".join(f"data: {line}\n" for line in lines).encode()))
    assert [document.text for document in documents] == ["ab", "x", "c"]
    assert documents[-1].unread[0].what.startswith("line 6 (broken JSON")
