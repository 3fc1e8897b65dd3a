"""Where claims come from and whether they hold: readers, the library, search and the support check."""
