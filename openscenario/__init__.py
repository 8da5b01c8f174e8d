"""Reads OpenSCENARIO files and plays their storyboards."""
