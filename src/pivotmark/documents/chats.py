"""What the assistant wrote in a logged conversation, reply or stream. Other turns are left out."""

from typing import Any, NamedTuple

# Where the common APIs, batch files and data sets keep turns.
FIELDS = ("messages", "conversation", "conversations", "choices", "candidates", "output", "message")
WRAPPERS = ("response", "body")
_ASSISTANT = {"assistant", "model", "gpt", "ai", "bot"}
_OTHERS = {"user", "human", "system", "developer", "tool", "function"}
_TEXT_PARTS = (None, "text", "output_text", "input_text")


class Turn(NamedTuple):
    text: str
    prompt: str | None = None


def answers(value: Any) -> list[Turn] | None:
    """One for a conversation, and one for each choice of a reply. None if it is no chat."""
    if isinstance(value, list):
        return _of_turns(value) or _of_choices(value) or None
    if not isinstance(value, dict):
        return None
    if _role(value):
        return _of_turns([value])
    if "done" in value and isinstance(value.get("response"), str):  # Ollama
        return [Turn(value["response"])]
    parts = [answers(value[name]) for name in (*FIELDS, *WRAPPERS) if name in value]
    found = [answer for part in parts for answer in part or ()]
    return [answer for answer in found if answer.text] or found[:1] or None


def is_anothers_turn(value: Any) -> bool:
    return _role(value) in _OTHERS


def streamed_pieces(event: Any) -> list[tuple[int, str]]:
    """The text that one event of a stream adds, with the number of its choice."""
    if not isinstance(event, dict):
        return []
    choices = event.get("choices") or event.get("candidates")
    if isinstance(choices, list):
        return [(c.get("index") or 0, _choice_text(c)) for c in choices if isinstance(c, dict)]
    if event.get("type") in ("content_block_delta", "response.output_text.delta"):
        return [(0, _text(event.get("delta")))]
    if "done" in event or "stop" in event:  # Ollama and llama.cpp
        return [(0, _text(event.get("message") or event.get("response") or event.get("content")))]
    return [(0, _text(event.get("token")))]  # TGI


def _role(turn: Any) -> str | None:
    if not isinstance(turn, dict):
        return None
    role = str(turn.get("role") or turn.get("from") or turn.get("sender")).lower()
    return role if role in _ASSISTANT or role in _OTHERS else None


def _of_turns(turns: list[Any]) -> list[Turn] | None:
    if not any(map(_role, turns)):
        return None
    own = [text for turn in turns if _role(turn) in _ASSISTANT and (text := _text(turn))]
    asked = [_text(turn) for turn in turns if _role(turn) in ("user", "human")]
    return [Turn("\n\n".join(own), asked[0] if len(asked) == len(own) == 1 else None)]


def _of_choices(choices: list[Any]) -> list[Turn]:
    known = {"message", "delta", "text", "content"}
    return [Turn(_choice_text(c)) for c in choices if isinstance(c, dict) and known & c.keys()]


def _choice_text(choice: dict[str, Any]) -> str:
    return _text(choice.get("delta") or choice.get("message") or choice)


def _text(content: Any) -> str:
    """A turn's words, without its pictures, tool calls and reasoning."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "".join(
            _text(part)
            for part in content
            if not isinstance(part, dict)
            or (part.get("type") in _TEXT_PARTS and not part.get("thought"))
        )
    if isinstance(content, dict):
        return _text(
            next(filter(None, map(content.get, ("content", "parts", "text", "value"))), "")
        )
    return ""
