"""Reads providers' run inventories, and keeps each lab's slice of them."""
