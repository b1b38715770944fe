"""Holds the tags that every template has."""
