"""Reports: the document (`document.py`, pure), its bundle and signature, and issuing versions (`issuing.py`)."""
