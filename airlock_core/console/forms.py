"""Forms that keep what was typed, and show a service function's refusal beside the field that caused it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, Self

from django import forms
from django.http import HttpRequest
from rest_framework import serializers

from airlock_core import clock
from airlock_core.api.fields import MAX_REASON
from airlock_core.api.problems import explained
from airlock_core.console.filters import for_a_form
from airlock_core.errors import BadInput, Conflict, Unreachable
from airlock_core.parsing.labels import parse_labels

_LABEL = re.compile(r"""(?:(?<==)"(?:[^"]|"")*"(?=\s*(?:,|$))|,(?![^,=]*=)|[^,\n])+""")
_QUOTED = re.compile(r'="((?:[^"]|"")*)"$')


def _unquoted(value: re.Match[str]) -> str:
    return "=" + value[1].replace('""', '"')


def checked(shape: type[serializers.Serializer], given: Mapping[str, Any]) -> dict[str, Any]:
    """Validate as the API does. Raises BadInput."""
    serializer = shape(data=given)
    if not serializer.is_valid():
        raise explained(serializers.ValidationError(serializer.errors))
    return dict(serializer.validated_data)


def reason_in(request: HttpRequest) -> str:
    """Return the optional `reason` beside a button."""
    reason = request.POST.get("reason", "").replace("\r\n", "\n").strip()
    if len(reason) > MAX_REASON:
        raise BadInput(f"A reason may have at most {MAX_REASON:,} characters.")
    return reason


class Form(forms.Form):
    """Serves as the base of the console's forms. Show it with `{% include "console/fields.html" with form=… %}`."""

    @classmethod
    def of(cls, request: HttpRequest, button: str | None = None, **options: Any) -> Self:
        """Return the form, bound if it was posted.

        On a page with several forms, each has a `<button name="do" value="BUTTON">`.
        """
        posted = request.method == "POST" and button in (None, request.POST.get("do"))
        options.setdefault("auto_id", f"{button or 'id'}_%s")
        return cls(request.POST, request.FILES, **options) if posted else cls(**options)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Catch a refusal, which ends the block, and turn it into the form's errors."""
        try:
            yield
        except (BadInput, Conflict, Unreachable) as error:
            if not error.problems or str(error.problems[0]) not in error.detail:
                self.add_error(None, for_a_form(error.detail))
            for problem in error.problems:
                if field := self.field_at(problem.place):
                    self.add_error(field, for_a_form(problem.message))
                else:
                    self.add_error(None, for_a_form(str(problem)))

    def field_at(self, place: str) -> str | None:
        return next((part for part in place.split(".") if part in self.fields), None)


class MomentField(forms.DateTimeField):
    """Takes a time in UTC, and gives it as milliseconds."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")

    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(clock.to_datetime(value) if isinstance(value, int) else value)

    def clean(self, value: Any) -> int | None:
        moment = super().clean(value)
        if moment and not 1970 <= moment.year <= 9000:
            raise forms.ValidationError("The year must be from 1970 to 9000.")
        return clock.from_datetime(moment) if moment else None


class PercentField(forms.DecimalField):
    """Takes a percentage, and gives it to the service as a fraction.

    Its errors speak in percentages, which the API's do not.
    """

    def __init__(self, *, above: float | None = None, **options: Any) -> None:
        """Set the field's range. With `above`, the value must lie strictly between that and 100."""
        super().__init__(**{"min_value": 0, "max_value": 100, **options})
        self.above = above

    def clean(self, value: Any) -> Any:
        if (percentage := super().clean(value)) is None:
            return None
        if self.above is not None and not self.above < percentage < 100:
            raise forms.ValidationError(f"Enter a percentage above {Decimal(f'{self.above:g}'):f} and below 100.")
        return float(percentage / 100)


class NamesField(forms.CharField):
    """Takes names that are separated by commas or line ends."""

    def clean(self, value: Any) -> list[str]:
        return [name.strip() for name in super().clean(value).replace("\n", ",").split(",") if name.strip()]


class LabelsField(forms.CharField):
    """Takes labels that are separated by commas.

    A value keeps its commas, unless `KEY=` follows one and it is not in quotes.
    """

    def clean(self, value: Any) -> Any:
        pairs = (_QUOTED.sub(_unquoted, pair.strip()) for pair in _LABEL.findall(super().clean(value).rstrip(", ")))
        try:
            return parse_labels(filter(None, pairs))
        except BadInput as error:
            raise forms.ValidationError(error.detail) from None


def text_area(rows: int, *, code: bool = False) -> forms.Textarea:
    return forms.Textarea({"rows": rows, **({"class": "code", "spellcheck": "false"} if code else {})})


def choices(*values: str) -> list[tuple[str, str]]:
    return [(value, value) for value in values]
