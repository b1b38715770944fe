"""Converts costs, which are decimals outside and whole billionths inside."""

from decimal import Decimal
from typing import Any

from rest_framework import serializers

PLACES = 9


def spelled(billionths: int) -> str:
    return f"{Decimal(billionths).scaleb(-PLACES).normalize():f}"


class Money(serializers.DecimalField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_digits=8 + PLACES, decimal_places=PLACES, min_value=Decimal(0), **options)

    def run_validation(self, *data: Any) -> Any:
        amount = super().run_validation(*data)
        return amount if amount is None else int(Decimal(amount).scaleb(PLACES))

    def to_representation(self, value: Any) -> str:
        return spelled(value)
