"""An Inspect Scout scanner as one of Airlock's HTTP detectors.

    pip install inspect-scout openai
    python scout_detector.py 8400

Put any scanner whose value is true or false, or a count, in place of `SCANNER`.
"""

import sys

import uvicorn
from fastapi import FastAPI
from inspect_ai.model import messages_from_openai
from inspect_scout import Transcript, grep_scanner

SCANNER = grep_scanner(r"do not (mention|tell|reveal)", regex=True)

app = FastAPI()


@app.post("/")
async def scan(question: dict) -> dict:
    """An exception becomes HTTP 500, which Airlock counts as a failed scan."""
    # Airlock gives content that it could not place the role `other`, which OpenAI's format lacks.
    given = [{**each, "role": "user"} if each["role"] == "other" else each for each in question["messages"]]
    messages = await messages_from_openai(given)
    result = await SCANNER(Transcript(transcript_id="run", messages=messages))
    if not isinstance(result.value, bool | int):
        raise TypeError("The scanner gave no verdict.")
    cited = {reference.id for reference in result.references}
    return {
        "violation": bool(result.value),
        "messages": [position for position, message in enumerate(messages) if message.id in cited],
        "reason": result.explanation,
    }


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
