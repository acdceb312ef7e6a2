"""Frames as both halves of the method see them: colours, windows and optical flow."""
