"""Reads the subset of JavaScript that plans are written in into a tree, and writes that tree out."""
