"""What the tasks with classes share. It is no task itself."""
