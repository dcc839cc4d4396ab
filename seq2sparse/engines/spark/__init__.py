"""The engine that runs tasks on Spark. This needs the `spark` extra."""
