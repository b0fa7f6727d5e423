"""What marking and assisting both ask of llama.cpp's server."""

from pivotmark.upstream.client import Client, Json

ONE_TOKEN: Json = {
    "n_predict": 1,
    "n_cmpl": 1,
    "stream": False,
    "stop": ["\U0010ffff"],  # never written; with no stop at all the server would use its own
    # The default parser fails on a token that begins inside a character. This one reads nothing.
    "chat_parser": '{"parsers":[{"type":"epsilon"}],"rules":{},"root":0}',
}


async def render(client: Client, body: Json) -> str:
    return (await client.call("/apply-template", body))["prompt"]


def piece_of(token: Json) -> bytes:
    """Of a token from /tokenize, which gives a piece as text if it can."""
    return piece.encode() if isinstance(piece := token["piece"], str) else bytes(piece)
