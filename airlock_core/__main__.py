from airlock_core.cli import main

main(prog_name="airlock")
