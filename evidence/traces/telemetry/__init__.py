"""OpenTelemetry traces: their encodings, one span's messages, and assembling spans into a run."""
