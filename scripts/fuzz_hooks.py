"""What scripts/fuzz-api adds to Schemathesis: values that get past validation, local addresses, and the check."""

import contextlib
import random
import re
from typing import Any

import schemathesis
from fuzz_samples import BODIES, PEER, WHO, create
from schemathesis import Case, CheckContext, HookContext, Response

ADDRESS_FIELDS = {"url", "api_url", "llm_url"}
# A URL parser passes over white space and control characters.
IGNORED_IN_ADDRESSES = re.compile(r"[\x00-\x20]")
SCHEME = re.compile(r"(https?|wss?):", re.IGNORECASE)
# The code of each 5xx that is a true answer to a generated setting: no model, or one that cannot be asked as it is set.
MODEL_ERRORS = {502: "model_failed", 503: "no_model", 504: "model_timeout"}
LONGEST_POLL_S = 0.05

KNOWN_IDS = {**WHO, "group_id": "demo-scene"}
# What databases and parsers stumble over.
AWKWARD_TEXTS = ["a\0b", "\0", "\x1f", "%_\\", "{{", "NaN", "界" * 1000]
AWKWARD_NUMBERS = [0, -1, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 2**63, 2**64 - 1, -(2**63), 1e-300, 1e308]


@schemathesis.hook
def before_load_schema(context: HookContext, document: dict[str, Any]) -> None:
    """The document leaves the gateway's bodies to OpenAI's, and a random object would never begin a turn."""
    text = {"type": "string"}
    message = {"role": {"enum": ["user", "assistant", "system", "tool"]}, "content": text}
    messages = {"type": "array", "minItems": 1, "items": with_fields(message)}
    turn = document["paths"]["/api/turns"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    bodies = {
        "/v1/chat/completions": {"model": text, "messages": messages, "stream": {"type": "boolean"}, "cuecard": turn},
        "/v1/embeddings": {"model": text, "input": {"type": "array", "items": text}},
    }
    for path, fields in bodies.items():
        document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"] = with_fields(fields)


def with_fields(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}


def start_from_sample(case: Case[Any], chance: random.Random) -> None:
    """Aims the request at a thing that exists, with a valid body and at most two of the generated fields."""
    if isinstance(case.path_parameters, dict) and "id" in case.path_parameters:
        case.path_parameters["id"] = create(case.path.split("/")[2]) or case.path_parameters["id"]
    if isinstance(case.path_parameters, dict) and "revision" in case.path_parameters:
        case.path_parameters["revision"] = 1
    if case.path.endswith("/avatar") and case.method == "PUT":
        case.body = b"GIF89a" + chance.randbytes(32)
    if case.path.startswith(("/api/memories", "/api/state")):
        case.query = {**(case.query or {}), **WHO}
    if isinstance(case.body, dict):
        kept = chance.sample(list(case.body.items()), min(chance.choice([0, 1, 2, 2]), len(case.body)))
        case.body = {**BODIES.get(case.path, {}), **dict(kept)}


def varied(value: Any, chance: random.Random, field: str = "") -> Any:
    """The value, with some ids that exist and some awkward values in place of the generated ones."""
    if isinstance(value, list):
        return [varied(item, chance) for item in value]
    if isinstance(value, dict):
        return {key: varied(item, chance, key) for key, item in value.items()}
    if isinstance(value, str) and field in KNOWN_IDS and chance.random() < 0.6:
        return KNOWN_IDS[field]
    if isinstance(value, str) and chance.random() < 0.04:
        return chance.choice(AWKWARD_TEXTS)
    if type(value) in (int, float) and chance.random() < 0.15:
        return chance.choice(AWKWARD_NUMBERS)
    return value


def pinned(value: Any, field: str = "") -> Any:
    """The value, with the stand-in in place of each address."""
    if isinstance(value, list):
        return [pinned(item, field) for item in value]
    if isinstance(value, dict):
        fields = {key: pinned(item, key) for key, item in value.items()}
        if fields.get("kind") == "telegram" and not fields.get("api_url"):
            fields["api_url"] = PEER
        if fields.get("kind") == "onebot" and fields.get("url") == PEER:
            fields["url"] = PEER.replace("http", "ws")
        return fields
    if not isinstance(value, str) or not value:
        return value
    is_address = field in ADDRESS_FIELDS or SCHEME.match(IGNORED_IN_ADDRESSES.sub("", value))
    return PEER if is_address else value


def shorten_poll(query: dict[str, Any]) -> None:
    with contextlib.suppress(KeyError, TypeError, ValueError):
        given = query["wait"]
        if float(str(given[0] if isinstance(given, list) and given else given)) > LONGEST_POLL_S:
            query["wait"] = LONGEST_POLL_S


@schemathesis.hook
def before_call(context: HookContext, case: Case[Any], kwargs: dict[str, Any]) -> None:
    chance = random.Random(ascii((case.path, case.path_parameters, case.query, case.body)))
    if chance.random() < 0.6:
        start_from_sample(case, chance)
    case.query = varied(case.query, chance)
    case.body = pinned(varied(case.body, chance))
    if case.path == "/api/outbox" and isinstance(case.query, dict):
        shorten_poll(case.query)


def error_code(response: Response) -> object:
    """Under /v1 an error has OpenAI's shape."""
    with contextlib.suppress(LookupError, TypeError, ValueError):
        body = response.json()
        return (body["problems"][0] if "problems" in body else body["error"])["code"]
    return None


@schemathesis.check
def no_server_fault(context: CheckContext, response: Response, case: Case[Any]) -> None:
    status = response.status_code
    if status >= 500 and (status, error_code(response)) not in MODEL_ERRORS.items():
        raise AssertionError(f"The server answered {status}")
