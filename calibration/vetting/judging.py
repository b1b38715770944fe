"""Asks a model for an answer of a fixed shape. Anything else is a failure, never an empty result."""

import re
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from airlock_core.http.model_client import ModelClient, ModelFailed

Shape = TypeVar("Shape", bound=BaseModel)


def ask_for(shape: type[Shape], model: ModelClient, task: str, material: str) -> Shape:
    text = model.chat([{"role": "system", "content": task}, {"role": "user", "content": material}]).text
    try:
        return shape.model_validate_json(re.sub(r"\A```(json)?|```\Z", "", text.strip()), strict=True)
    except ValidationError:
        raise ModelFailed("The model's answer is not the JSON that was asked for.") from None
