"""Blind review by an auditor's reviewers."""
