"""From the parts of a multipart request to a checked form, with errors that name the field."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WithJsonSchema

from oculi.core.errors import OculiError


class Upload(BaseModel):
    name: str
    content: bytes = Field(repr=False)


def _require_file(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("send a file with its name, not text (in curl, -F field=@path)")
    return value


_BINARY = WithJsonSchema({"type": "string", "format": "binary"})
File = Annotated[Upload | None, BeforeValidator(_require_file), _BINARY]
Files = Annotated[list[Annotated[Upload, BeforeValidator(_require_file)]], _BINARY]
Text = Annotated[str, Field(max_length=600)]


class Form(BaseModel):
    """The fields of one route. A field such as `left.image` goes to `cases["left"].image`."""

    model_config = ConfigDict(extra="forbid")

    REPEATABLE: ClassVar = {"volume", "oct"}
    """The fields that take a folder's files."""

    @classmethod
    def from_parts(cls, parts: Iterable[tuple[str, str | Upload]]) -> Self:
        """Check a request's parts, or raise OculiError. An empty field counts as not sent."""
        groups: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, value in parts:
            prefix, _, name = key.rpartition(".")
            if value == "":
                continue
            if name in cls.REPEATABLE:
                groups[prefix].setdefault(name, []).append(value)
            elif name in groups[prefix]:
                raise OculiError(f"The field {key} was sent twice. Send each field once.")
            else:
                groups[prefix][name] = value
        try:
            return cls.model_validate(cls.arrange(groups.pop("", {}), groups))
        except ValidationError as error:
            raise OculiError(cls._describe(error)) from None

    @classmethod
    def arrange(cls, plain: dict[str, Any], prefixed: dict[str, dict[str, Any]]) -> dict[str, Any]:
        """The values to check, from the fields with no prefix and those under each prefix."""
        return plain | {
            f"{prefix}.{name}": None for prefix, fields in prefixed.items() for name in fields
        }

    @classmethod
    def describe_fields(cls) -> dict[str, Any]:
        """The JSON schema of each field that a caller may send."""
        return cls.model_json_schema()["properties"]

    @classmethod
    def openapi(cls) -> dict[str, Any]:
        """This form as a route's `openapi_extra`."""
        schema = {"type": "object", "properties": cls.describe_fields()}
        content = {"multipart/form-data": {"schema": schema}}
        return {"requestBody": {"required": True, "content": content}}

    @classmethod
    def _describe(cls, error: ValidationError) -> str:
        fault = error.errors()[0]
        path = [part for part in fault["loc"] if isinstance(part, str)]
        field = ".".join(filter(None, path[1:] if path[:1] == ["cases"] else path))
        if fault["type"] == "extra_forbidden":
            return f"There is no field {field}. The fields are: {', '.join(cls.describe_fields())}."
        cause = fault["msg"].removeprefix("Value error, ")
        return f"Field {field}: {cause}." if field else f"{cause[0].upper()}{cause[1:]}."
