"""A lab's boundary results and vetting verdicts, as entries of its log."""
