"""A picture of the agent's workspace through the run, and the named rules over it.

`picture.py` says whose each changed file was, `roles.py` what it was for, and `rules.py` lists the rules.
"""
