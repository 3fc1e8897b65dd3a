"""Finding the answer in a response, comparing it with others, and scoring many of them."""
