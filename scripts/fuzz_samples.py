"""Valid requests for scripts/fuzz-api to start from. A wholly generated one seldom gets past validation."""

import json
import os
import urllib.error
import urllib.request
from typing import Any

PEER = f"{os.environ['FUZZ_PEER']}/v1"
WHO = {"character_id": "wren", "user_id": "lin", "conversation_id": "porch"}
ACTIONS = [
    {"type": "relationship_delta", "field": "trust", "delta": 1},
    {"type": "var_add", "name": "visits", "delta": 1},
    {"type": "memory_write", "content": "{{ message }}"},
    {"type": "webhook", "url": PEER},
    {"type": "delay", "seconds": 1},
    {"type": "say", "content": "Hello."},
]
HOOK = {"name": "A hook", "event": "ping", "cooldown_s": 1, "conditions": {"trust_gte": 1}, "actions": ACTIONS}

# The body of a POST to each path.
BODIES: dict[str, dict[str, Any]] = {
    "/api/backtests": {"hook": HOOK, "days": 7},
    "/api/characters": {"name": "Ada", "first_message": "Hello."},
    "/api/connectors": {"kind": "telegram", "token": "1:a", "api_url": PEER, "character_id": "wren", "enabled": False},
    "/api/connectors/{id}/allow": {"id": "telegram:1"},
    "/api/connectors/{id}/deny": {"id": "telegram:1"},
    "/api/events": {"type": "ping", "payload": {"message": "Thanks."}, **WHO},
    "/api/groups": {"name": "A group", "character_ids": ["wren", "otto"]},
    "/api/groups/{id}/messages": {"message": "Hello.", "user_id": "lin"},
    "/api/groups/{id}/play": {"message": "Hello.", "user_id": "lin"},
    "/api/hooks": HOOK,
    "/api/hooks/test": {"event_type": "ping", **WHO},
    "/api/hooks/validate": HOOK,
    "/api/keys": {"name": "A key", "role": "bot"},
    "/api/ledger/revert": {"hook_id": "demo-thanks"},
    "/api/memories": {"content": "Likes tea."},
    "/api/models": {"id": "another", "url": PEER, "model": "scripted"},
    "/api/turns": {"message": "Thanks.", **WHO},
    "/api/turns/{id}/finish": {"reply": "Hello."},
    "/api/turns/{id}/tools": {"tool_name": "tide", "tool_args": {}},
    "/api/workflows": {"name": "A workflow", "steps": ACTIONS},
    "/api/world-books": {"name": "A book", "entries": [{"content": "It sank.", "keywords": ["ferry"]}]},
    "/api/world/decide": {"message": "Hello.", "character_ids": ["wren", "otto"]},
    "/v1/chat/completions": {"model": "wren", "messages": [{"role": "user", "content": "Thanks."}], "cuecard": WHO},
}


def create(collection: str) -> str | None:
    """Stores a sample under `/api/COLLECTION` and answers its id, if there is such a sample and the server takes it."""
    body = BODIES.get(f"/api/{collection}")
    if body is None:
        return None
    url = f"{os.environ['FUZZ_SERVER']}/api/{collection}?character_id=wren&user_id=lin"
    headers = {"Authorization": f"Bearer {os.environ['FUZZ_TOKEN']}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            answer = json.load(response)
    except urllib.error.HTTPError as error:
        if error.code >= 500:
            raise
        # An earlier request may have taken the id, or removed what the sample refers to.
        return body.get("id")
    things = [thing for thing in answer.values() if isinstance(thing, dict) and "id" in thing]
    return str(answer.get("turn_id") or things[0]["id"])
