"""The terminal UI. It holds no learning logic, and reads runs as any other program would."""
