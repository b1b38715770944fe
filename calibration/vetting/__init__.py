"""Vets a tool in a sealed sandbox before an agent installs it. Nothing here needs Django.

Start at `pipeline.vet`: `fetching` gives a specimen, `static`, `dynamic` and `steering` give findings, and `deciding`
turns those into a `verdicts.Verdict`.
"""
