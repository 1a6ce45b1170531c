"""What the graded and ranking tasks share: each row has its scores, and each metric is the mean of one."""
