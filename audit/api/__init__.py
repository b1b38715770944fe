"""Routes for inventories, reconciliation, exemptions, audits and reports."""
