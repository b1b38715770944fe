"""Holds the pages for held calls, tool servers, policy and the stop switch."""
