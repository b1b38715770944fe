"""Reads traces that are made of spans. Start at `assembly.py`.

`otlp`, `jaeger` and `langfuse` decode files into spans. `spans` and `tool_spans` know each convention's attributes.
`sightings` reduces a span to what it shows of a run, and `history` merges those into one transcript.
"""
