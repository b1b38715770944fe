"""Holds `airlock run`, which brings a brokered run and a measured sandbox together."""
