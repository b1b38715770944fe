"""Holds the routes for runs, calls, holds, tool servers, policy and limits."""
