"""Serves a sentence-transformers model at http://127.0.0.1:PORT/v1/embeddings, to measure recall with.

Usage: python scripts/embedder.py PORT [MODEL], with the Python that `scripts/setup model` installs.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch  # type: ignore[import-not-found]
from transformers import AutoModel, AutoTokenizer  # type: ignore[import-not-found]

NAME = sys.argv[2] if len(sys.argv) > 2 else "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModel.from_pretrained(NAME)


def embed(texts: list[str]) -> list[list[float]]:
    """The mean of each text's token vectors."""
    tokens = tokenizer(texts, padding=True, truncation=True, max_length=128, return_tensors="pt")
    with torch.inference_mode():
        vectors = model(**tokens).last_hidden_state
    mask = tokens["attention_mask"].unsqueeze(-1)
    means: list[list[float]] = ((vectors * mask).sum(1) / mask.sum(1)).tolist()
    return means


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(embed(texts))]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
