"""The copy of the journal in MLflow: `process` runs the `copier`, which writes through `sqlite` or `client`."""
