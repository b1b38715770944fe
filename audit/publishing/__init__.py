"""Reports outside their audit: on a public page (`consent.py`, `public_page.py`), and in the consortium's table.

`checker/` holds the JavaScript by which the public page checks a bundle.
"""
