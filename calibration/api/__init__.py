"""Routes for canary sets, standing campaigns, boundary results and vetting verdicts."""
