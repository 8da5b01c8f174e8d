"""Reads `.xodr` files."""
