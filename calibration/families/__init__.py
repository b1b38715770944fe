"""Turns the taxonomy's canary families into transcripts, grafted into a lab's own runs. Start at `generate`."""
