"""The log's formats, with no Django: all that an offline verifier needs. `docs/formats.md` specifies them."""
