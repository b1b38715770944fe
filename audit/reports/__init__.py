"""Reports: issuing versions (`issuing.py`), their bundles and signatures, and how they are shown."""
