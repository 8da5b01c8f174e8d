"""Episodes that run on by themselves while callers come and go."""
