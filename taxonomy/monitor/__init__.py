"""Finds events in a transcript, by rules, provenance and a judge. Start at `scanner.Scanner`."""
