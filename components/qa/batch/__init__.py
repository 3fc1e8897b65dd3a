"""A file of questions in, a file of answers out, in the formats of Unified Active Retrieval (Cheng et al., 2024)."""
