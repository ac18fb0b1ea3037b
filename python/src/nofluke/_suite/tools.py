"""A function as a tool: its schema from its hints, and its description from its docstring."""

import inspect
import re
import typing
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from .._errors import InputError, ToolError
from .._json import encode
from .functions import inner, is_async, place_of

#: Parameters that nofluke gives, and that a model never sees.
OURS = ("world", "trial")

_SECTION = re.compile(
    r"^(Args|Arguments|Parameters|Returns|Raises|Yields)(?::|\n-{3,})[ \t]*$|^(?=:(?:param|return|raise))", re.M
)
_ENTRY = re.compile(r"(?::param (?:[^:]* )?)?(\w+)(?: \(.*?\))?(?:( :.*)|:(.*)|)")


class SuiteTool:
    """With a `schema` the tool is a framework's, and `function` takes the arguments as one dict."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any] | None,
        description: str | None,
        names: Mapping[str, Any],
        schema: Mapping[str, Any] | None = None,
    ) -> None:
        self.name, self.function, self.description = name, function, description
        self.is_async = function is not None and is_async(function)
        self.schema = dict(schema or {})
        self.takes: list[str] = []
        self._names = names
        self._is_declared = schema is not None
        self._validate: Callable[[bytes], dict[str, Any]] | None = None

    def compile(self) -> None:
        """Not done at once, since a hint may name a class that is defined further down."""
        if self._is_declared or self._validate or not self.function:
            return
        parameters = inspect.signature(self.function).parameters
        self.takes = [name for name in OURS if name in parameters]
        summary, notes = read_docstring(inspect.getdoc(inner(self.function)) or "")
        self.description = self.description or summary or None
        try:
            self._compile([one for name, one in parameters.items() if name not in OURS])
        except Exception as error:
            why = str(error).partition("\n")[0].partition(". Set `arbitrary")[0].rstrip(".")
            raise InputError(
                f'{place_of(self.function)}  the tool "{self.name}" has parameters that a model cannot give: {why}. '
                "A tool gets the world by a parameter named `world`."
            ) from None
        for name, described in self.schema["properties"].items():
            if notes.get(name):
                described.setdefault("description", notes[name])

    def _compile(self, parameters: list[inspect.Parameter]) -> None:
        from pydantic import TypeAdapter
        from pydantic.json_schema import GenerateJsonSchema

        class Untitled(GenerateJsonSchema):
            def field_title_should_be_set(self, schema: Any) -> bool:
                return False

        for one in parameters:
            if one.kind in (one.VAR_POSITIONAL, one.POSITIONAL_ONLY):
                raise TypeError(f"`{one.name}` cannot be given by name")
        # The hints of `world` and of the result are left alone, as they may exist only for a type checker.
        written = {one.name: Any if one.annotation is one.empty else one.annotation for one in parameters}
        module = getattr(inner(self.function), "__globals__", {})
        hints = typing.get_type_hints(SimpleNamespace(__annotations__=written), module, dict(self._names), True)

        def arguments(**given: Any) -> dict[str, Any]:
            return given

        by_name = [one.replace(kind=max(one.kind, one.KEYWORD_ONLY), annotation=hints[one.name]) for one in parameters]
        arguments.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
        arguments.__annotations__ = hints
        adapter: TypeAdapter[dict[str, Any]] = TypeAdapter(typing.cast(Any, arguments))
        self.schema = adapter.json_schema(schema_generator=Untitled)
        self._validate = adapter.validate_json

    def run(self, args: Any, ours: Mapping[str, Any]) -> Any:
        if not self.function:
            raise ToolError(f"{self.name} runs only when its framework calls it.", committed=False)
        if not self._validate:
            return self.function(args)
        if not isinstance(args, dict):
            raise _misfit("they are not valid JSON" if str(args).lstrip()[:1] == "{" else "they are not an object")
        try:
            values = self._validate(encode(args))
        except ValueError as error:
            issues: list[Any] = error.errors() if hasattr(error, "errors") else [{"loc": [], "msg": error}]
            named = (f"{'.'.join(map(str, one['loc'])) or 'arguments'}: {one['msg']}" for one in issues)
            raise _misfit("; ".join(named)) from None
        return self.function(**values | {name: ours[name] for name in self.takes})


def _misfit(why: str) -> ToolError:
    return ToolError(f"The arguments do not fit the tool: {why}", committed=False)


def read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The description, and that of each parameter, in the style of Google, NumPy or Sphinx."""
    summary, *sections = _SECTION.split(text)
    notes: dict[str, str] = {}
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Returns", "Raises", "Yields"):
            continue
        lines = [line for line in body.splitlines() if line.strip()]
        margin, name = len(lines[0]) - len(lines[0].lstrip()) if lines else 0, ""
        for line in lines:
            if line[: margin + 1].isspace():
                more = line
            elif not line[:margin].strip() and (entry := _ENTRY.fullmatch(line.strip())):
                name, more = entry[1], entry[3] or ""
            else:
                name, more = "", ""
            notes[name] = f"{notes.get(name, '')} {more.strip()}".strip()
    return summary.strip(), notes
