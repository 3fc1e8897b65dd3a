"""A capable model drives the work itself, in the tag protocol that MiniCPM4-Survey was trained on."""
