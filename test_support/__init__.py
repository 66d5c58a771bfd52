"""Made-up scenes with known answers, and a driver of the studio, for tests and benchmarks."""
