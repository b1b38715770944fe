"""The subset of JavaScript that plans are written in: reading it into a tree, and writing that tree out."""
