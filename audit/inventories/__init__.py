"""Providers' run inventories: reading their files, and keeping each lab's slice of them."""
