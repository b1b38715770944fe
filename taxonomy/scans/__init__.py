"""Running the monitor on a lab's log (`scanning.py`), and the flags that result."""
