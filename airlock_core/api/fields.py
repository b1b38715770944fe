"""The parts that request and answer bodies are made of."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from airlock_core import clock
from airlock_core.parsing.json_text import is_storable, parse
from airlock_core.parsing.labels import MAX_LABEL_KEY, MAX_LABEL_VALUE, MAX_LABELS

MAX_REASON = 4000
MAX_COUNT = 2**53 - 1


class Body(serializers.Serializer):
    """Refuses a field that it does not know: a misspelt budget or filter must not pass for none."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            known = ", ".join(self.fields) or "none"
            raise serializers.ValidationError({name: [f"Unknown field. Known: {known}."] for name in unknown[:20]})
        return super().to_internal_value(data)


class StrictQuery(Body):
    """Also refuses a filter that is empty or given twice, as `?job=$UNSET` would otherwise find everything."""

    may_be_empty: tuple[str, ...] = ()

    def to_internal_value(self, data: Any) -> Any:
        for name in self.fields.keys() & set(data):
            given = data.getlist(name)
            if len(given) > 1 and not isinstance(self.fields[name], serializers.ListField):
                raise serializers.ValidationError({name: ["Give it once."]})
            if not given[0].strip() and name not in (*self.may_be_empty, "cursor", "limit"):
                raise serializers.ValidationError({name: ["It is empty. Give it a value, or leave it out."]})
        return super().to_internal_value(data)


@extend_schema_field(OpenApiTypes.DATETIME)
class Moment(serializers.Field):
    """RFC 3339 outside, milliseconds inside."""

    def to_internal_value(self, data: Any) -> int:
        moment = serializers.DateTimeField().to_internal_value(data)
        if not 1970 <= moment.year <= 9000:
            raise serializers.ValidationError("The year must be from 1970 to 9000.")
        return clock.from_datetime(moment)

    def to_representation(self, value: int) -> str:
        return clock.rfc3339(value)


@extend_schema_field(OpenApiTypes.STR)
class FreeText(serializers.Field):
    """Text bound for a payload, kept exactly as it came."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("Must be text.")
        return data

    def to_representation(self, value: str) -> str:
        return value


@extend_schema_field(OpenApiTypes.STR)
class InJson(serializers.Field):
    """A multipart field that holds JSON, which `inner` then validates."""

    def __init__(self, inner: serializers.Field, **options: Any) -> None:
        super().__init__(**options)
        self.inner = inner

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            raise serializers.ValidationError("Must be JSON text.")
        return self.inner.run_validation(parse(data, f"`{self.field_name}`"))


class Names(serializers.DictField):
    """An object whose keys are short names."""

    def __init__(self, *, most: int = MAX_LABELS, key_length: int = MAX_LABEL_KEY, **options: Any) -> None:
        super().__init__(**options)
        self.most, self.key_length = most, key_length

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            if len(data) > self.most:
                raise serializers.ValidationError(f"At most {self.most} are allowed.")
            if not all(0 < len(key) <= self.key_length and is_storable(key) for key in data):
                raise serializers.ValidationError(f"Each key is plain text of 1 to {self.key_length} characters.")
        return super().to_internal_value(data)


class _LabelValue(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data).lower() if isinstance(data, bool) else data)


def labels_field(**options: Any) -> Names:
    return Names(child=_LabelValue(max_length=MAX_LABEL_VALUE, allow_blank=True, trim_whitespace=False), **options)


def name_field(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=200, **options)


def pattern_field(pattern: str, rule: str, **options: Any) -> serializers.RegexField:
    """Return a field that must match a pattern. `rule` says in words what fits the pattern."""
    return serializers.RegexField(pattern, error_messages={"invalid": rule}, **options)


def reason_field(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=MAX_REASON, **options)


def count_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(**{"min_value": 0, "max_value": MAX_COUNT, **options})


class Reason(Body):
    reason = reason_field()


class OptionalReason(Body):
    reason = reason_field(default="", allow_blank=True)
