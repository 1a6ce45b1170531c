"""Raw tables to checked arrays: column roles, labels, task and alignment. All inference lives here."""
