"""The requests and answers of the LibreTranslate API, and reading a request however it is sent."""

import json
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import AfterValidator, BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails
from starlette.datastructures import FormData
from starlette.requests import Request

from unabridged.serve.detection import Detection
from unabridged.serve.http.errors import Refusal
from unabridged.serve.store.records import LeftOut
from unabridged.text.lines import is_text

MOST_ALTERNATIVES = 10

_FORM = "application/x-www-form-urlencoded"
_MULTIPART = "multipart/form-data"


def _checked(text: str) -> str:
    if not is_text(text):
        raise ValueError("it holds NUL or a lone surrogate")
    return text


Text = Annotated[str, AfterValidator(_checked)]
Encoding = Annotated[str, Field(pattern=r"^[\w -]{0,40}$")]


class Keyed(BaseModel):
    api_key: str = Field("", description="Or send it as a bearer token.")


class TranslateRequest(Keyed):
    q: Text | list[Text] = Field(description="A text, or several.", examples=["The ferry is late."])
    source: str = Field(description="A code from /languages, or `auto`.", examples=["en"])
    target: str = Field(examples=["de"])
    format: str = Field("text", description="`text` or `html`.")
    alternatives: int = Field(0, ge=0, le=MOST_ALTERNATIVES, description="How many to add.")
    estimate: bool = Field(False, description="Add an estimate of each translation's quality.")


class DetectRequest(Keyed):
    q: Text | list[Text] = Field(examples=["Die Fähre ist spät."])


class SuggestRequest(Keyed):
    q: Text = Field(description="The original.")
    s: Text = Field(description="Its translation.")
    source: str
    target: str


class Uploaded(BaseModel):
    file: Any = Field(json_schema_extra={"type": "string", "format": "binary"})
    source: str
    target: str
    columns: str = Field("", description="For CSV and XLSX: which to translate, parted by commas.")
    column: list[Text] = Field([], description="One more column, which may hold a comma.")
    encoding: Encoding = Field("", description="Of a text file. Default: as declared, or UTF-8.")


class FileRequest(Uploaded, Keyed):
    pass


class ReviewRequest(Uploaded):
    translation: Any = Field(
        None,
        description="Someone's translation of the file, to review in place of the model's.",
        json_schema_extra={"type": "string", "format": "binary"},
    )
    translation_encoding: Encoding = ""


class Translated(BaseModel):
    """When `q` is a list, each field is a list with an item for each text."""

    translatedText: str | list[str]
    detectedLanguage: Detection | list[Detection] | None = None
    alternatives: list[str] | list[list[str]] | None = None
    flags: list[str] | list[list[str]] = Field(description="Faults that were found and remain.")
    estimate: dict[str, Any] | list[dict[str, Any] | None] | None = Field(
        None, description="As `unabridged estimate --json` gives it; null if there is none."
    )


class TranslatedFile(BaseModel):
    translatedFileUrl: str
    flagged: int = Field(description="How many of its segments have flags.")
    left_out: list[LeftOut] = Field(description="Visible text that could not be translated.")


class ServedLanguage(BaseModel):
    code: str
    name: str
    targets: list[str]


class Error(BaseModel):
    error: str


Message = TypeVar("Message", bound=BaseModel)


def documented(kind: type[BaseModel], *media_types: str) -> dict[str, Any]:
    """What OpenAPI should say of a body that `read_fields` reads."""
    content = {
        media_type: {"schema": kind.model_json_schema()}
        for media_type in media_types or ("application/json", _FORM)
    }
    keyed: dict[str, Any] = {"security": [{}, {"key": []}]} if issubclass(kind, Keyed) else {}
    return {"requestBody": {"required": True, "content": content}, **keyed}


async def read_fields(request: Request, most_bytes: int) -> dict[str, Any]:
    """The query's values, and over them those of a JSON or form body. Empty ones are left out."""
    fields: dict[str, Any] = dict(request.query_params)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type in (_FORM, _MULTIPART):
        if media_type == _FORM:
            form = _read_form(await request.body())
        else:
            form = await request.form(max_files=2, max_part_size=most_bytes)
        texts = form.getlist("q")
        fields |= dict(form) | ({"q": texts} if len(texts) > 1 else {})
        fields["column"] = [one for one in form.getlist("column") if one]
    elif body := await request.body():
        try:
            fields |= json.loads(body).items()
        except (ValueError, AttributeError, RecursionError):
            raise Refusal("Invalid JSON format") from None
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def _read_form(body: bytes) -> FormData:
    """Starlette's own reader takes the unescaped UTF-8 that `curl -d` sends for Latin-1."""
    try:
        return FormData([*parse_qsl(body.decode(), errors="strict")])
    except UnicodeError:
        raise Refusal("Invalid request: the form is not UTF-8") from None


def parse(kind: type[Message], fields: dict[str, Any]) -> Message:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problems = error.errors(include_input=False)
        # Of the two types that `q` may have, the complaint about its own says more.
        raise Refusal(explain(min(problems, key=lambda p: p["type"].endswith("_type")))) from None


def explain(problem: ErrorDetails) -> str:
    places = [str(place) for place in problem["loc"] if place not in ("body", "query", "path")]
    name = places[0] if places else "body"
    if problem["type"] == "json_invalid":
        return "Invalid JSON format"
    if problem["type"] == "missing":
        return f"Invalid request: missing {name} parameter"
    if problem["type"].startswith("int_"):
        return f"Invalid request: {name} parameter is not a number"
    if problem["type"] == "less_than_equal":
        return f"Invalid request: {name} parameter must be <= {problem['ctx']['le']}"
    return f"Invalid request: {name} parameter: {problem['msg'].removeprefix('Value error, ')}"
