"""What watches a pipeline as it runs: it prints, measures or records, and changes nothing."""
