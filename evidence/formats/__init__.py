"""The log's formats, with no Django and no I/O: all that an offline verifier needs. `docs/formats.md` specifies them."""
