"""The viewer: a page in the browser, and the loopback server behind it."""
