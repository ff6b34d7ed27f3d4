"""Describe the MCP tools from their signatures, and check a call's arguments against them."""

import inspect
import json
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from affectgraph.agents.resident.mcp_tools import Tools
from affectgraph.caller import Json
from affectgraph.errors import InvalidInputError
from affectgraph.model.text import visible

_NAMES = (*Tools.READ_ONLY, *Tools.WRITING)


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        """Leave the titles out, as they only repeat the names."""
        return False


@cache
def _arguments_model(name: str) -> type[BaseModel]:
    fields: Json = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default)
        for p in list(inspect.signature(getattr(Tools, name)).parameters.values())[1:]
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    return create_model(name, __config__=config, **fields)


def describe_tools() -> Json:
    """Return the version and the tools' descriptions, which are saved for the thin server."""
    tools = []
    for name in _NAMES:
        schema = _arguments_model(name).model_json_schema(schema_generator=_WithoutTitles)
        del schema["title"]
        hints = {"readOnlyHint": name in Tools.READ_ONLY}
        tools.append(
            {
                "name": name,
                "description": " ".join(str(getattr(Tools, name).__doc__).split()),
                "inputSchema": schema,
                "annotations": hints | {"destructiveHint": False, "openWorldHint": False},
                "_meta": {"anthropic/alwaysLoad": True},  # else Claude Code hides it
            }
        )
    return {"info": {"name": "affectgraph", "version": version("affectgraph")}, "tools": tools}


def call(tools: Tools, name: object, given: object) -> Json:
    """Check the arguments, run the tool, and return its result with no invisible characters."""
    if name not in _NAMES:
        raise InvalidInputError(f"There is no tool {name!r:.80}. There are {', '.join(_NAMES)}.")
    model = _arguments_model(str(name))
    if isinstance(given, dict) and "scenario" in model.model_fields.keys() - given.keys():
        # Results call it `scenario_id`.
        given = {"scenario" if key == "scenario_id" else key: item for key, item in given.items()}
    try:
        arguments = model.model_validate(given)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))[:80]}: "
            + ("unknown argument" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()[:5]
        )
        taken = ", ".join(model.model_fields)
        raise InvalidInputError(f"{'; '.join(faults)}. `{name}` takes {taken}.") from None
    result = getattr(tools, str(name))(**dict(arguments))
    # An older store may hold characters that a model would read and its user could not.
    return dict(json.loads(visible(json.dumps(result, ensure_ascii=False))))
