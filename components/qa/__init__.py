"""RAG QA: answers from documents and the web, with every sentence tied to its passage and checked."""
