"""Errors and small utilities that every other package uses."""
