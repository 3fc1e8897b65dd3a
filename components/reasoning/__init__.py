"""Long chain of thought: many traces of one problem, and a vote."""
