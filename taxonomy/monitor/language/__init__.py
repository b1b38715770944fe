"""How the monitor reads text: decoding it, its sentences, its values, and patterns over it."""
