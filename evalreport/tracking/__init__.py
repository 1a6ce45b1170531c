"""MLflow, in and out. Only this package imports it, and only when it is used."""
