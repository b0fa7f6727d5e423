"""What marking and assisting both know of the OpenAI API."""

import re

CHAT, COMPLETIONS = "/v1/chat/completions", "/v1/completions"
# What may be a special token, such as the end of the answer, or a server's name for bytes.
NOT_TEXT = re.compile(r"<.+>|\[[A-Z/_]+\]|bytes:.+|token_id:.+")
