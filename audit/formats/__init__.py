"""Each report format's counting and wording. They are pure, and the builder and the verifier share them.

`table.py` lists the formats. A released format never changes, since old bundles are counted again with it.
"""
