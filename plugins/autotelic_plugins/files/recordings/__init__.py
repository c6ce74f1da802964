"""Reads what robots log: each format as one kind of table, whose columns are then matched to a body's joints."""
