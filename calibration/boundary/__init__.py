"""Measures what an agent's sandbox lets it do, by having it run one probe on synthetic canaries.

Start at `measuring.py`: it builds a lab (`labs.py`), has an agent run `probe.py` there, and weighs the probe's word
against what the host saw (`judging.py`). Nothing here needs Django.
"""
