"""A lab's policy: deciding on a call (`deciding.py`, pure), and its published versions."""
