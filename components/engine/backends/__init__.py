"""Three ways to serve a generating model, behind the `Generator` protocol."""
