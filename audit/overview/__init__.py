"""What the console shows across packages: a lab's runs, how labs stand, coverage calendars and charts."""
