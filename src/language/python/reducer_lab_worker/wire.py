"""The two pipes to Rust. Any thread may put a question to it in the middle of a request."""

import json
import threading
from typing import Any, BinaryIO


class Wire:
    requests: BinaryIO
    replies: BinaryIO
    turn = threading.Lock()

    def send(self, message: Any) -> None:
        self.replies.write(json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")
        self.replies.flush()

    def ask(self, question: Any) -> Any:
        with self.turn:
            self.send({"question": question})
            return json.loads(self.requests.readline())


wire = Wire()
