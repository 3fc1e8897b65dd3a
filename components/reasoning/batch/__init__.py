"""A problem set: sample every problem, grade the samples, and write them out."""
