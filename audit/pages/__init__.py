"""Pages for inventories, audits and reports, and those that join packages: home, and a run with its flags."""
