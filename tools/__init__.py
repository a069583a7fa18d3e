"""Commands that regenerate checked-in files: the problem codes, the example weights and the animation."""
