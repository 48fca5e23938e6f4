"""What a run shows: its plan, its progress, warnings and failures, and at last its results."""
