"""Reading input from outside within limits: JSON, YAML and labels."""
