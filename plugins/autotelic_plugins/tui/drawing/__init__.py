"""Maps and curves in characters. Every layer has its own sign, so they read without colour."""
