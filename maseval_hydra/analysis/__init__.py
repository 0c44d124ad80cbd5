"""From trials to verdicts: statistics, comparisons, the report and the benchmark audit."""
