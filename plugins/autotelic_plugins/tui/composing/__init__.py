"""The tab that edits a scenario."""
