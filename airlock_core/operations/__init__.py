"""Running the service: start-up, its processes, the task queue, health, alarms, backups and logging."""
